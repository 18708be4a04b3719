// The tree of a problem file, in which every value knows where it was written.
#pragma once

#include <list>
#include <span>
#include <string>
#include <string_view>

#include "physics/input/key.hpp"

namespace dispatch::input {

struct Node {
  enum class Kind { empty, scalar, list, map };

  Kind kind = Kind::empty;
  std::string key{};    ///< Its name in the map that holds it.
  std::string path{};   ///< From the top of the file: `initial.regions[0].where`.
  std::string place{};  ///< "file:line", or "file (--set)".
  std::string text{};   ///< Of a scalar.
  bool quoted = false;
  bool from_override = false;
  std::list<Node> children{};    ///< Not a vector, so that adding a default moves no other child.
  std::span<const Key> table{};  ///< See `bind_keys`.
  const Key* entry = nullptr;    ///< In the table. An entry of a list has that of the list.

  Node* find(std::string_view name);
  /// That of the key `name` in this map, given or not. Null if the table has none.
  const Key* entry_of(std::string_view name) const;
};

/// Adds `child` to a map under `key`, or to the end of a list, and sets the paths in it.
Node& adopt(Node& parent, Node child, std::string_view key = "");

/// Gives each node, and those adopted later, its entry. `table` must outlive their reading.
void bind_keys(Node& root, std::span<const Key> table);

/// `text` on one line, with pasted spaces made visible, and cut short if it is long.
std::string excerpt(std::string_view text);

/// "path = value".
std::string describe(const Node& node);

/// "path = value at place", to name a second node in a message.
std::string cite(const Node& node);

/// "place: path = value", to begin a message.
std::string introduce(const Node& node);

/// Throws bad_input with "place: message".
[[noreturn]] void fail(std::string_view place, std::string_view message);

/// Throws bad_input with "place: path = value, but reason".
[[noreturn]] void refuse(const Node& node, std::string_view reason);

}  // namespace dispatch::input
