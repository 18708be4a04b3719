// All that is known of one key of the problem file. Reading, units, restart rules and help follow
// from it. Each key has one entry, in the file that reads it.
#pragma once

#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "physics/formula/dimension.hpp"
#include "physics/model.hpp"

namespace dispatch::input {

enum class Type {
  section,  ///< Holds further keys.
  word,     ///< One of the key's choices.
  word_or_section,
  boolean,
  count,    ///< A number that is whole.
  number,   ///< A formula of constants.
  pair,     ///< A list of two numbers.
  formula,  ///< May also use position, time or the state.
  name,
  text,
  path,
};

/// A way to write a value: one of a type, a list of them, or a map from the user's names to them.
struct Form {
  enum class Shape { one, list, map };
  static constexpr int kUnlimited = std::numeric_limits<int>::max();

  Form(Type one) : type(one) {}

  Type type;
  Shape shape = Shape::one;
  int least = 0, most = kUnlimited;  ///< Entries of a list or a map.
};

Form list_of(Type type, int least = 0, int most = Form::kUnlimited);
Form map_of(Type type, int most = Form::kUnlimited);

/// What a restart may do to a key. Values count, not their text, which a constant may change.
enum class RestartRule {
  may_change,
  no_less,  ///< Than what the checkpoint has reached.
  fixed,
  fixed_names,     ///< Those of a map. Its values may change.
  fixed_presence,  ///< A section may be neither added nor removed. Its keys have their own rules.
};

struct Key {
  Key(std::string key_path, Form form, std::string help_line);

  /// Such as `time.end`. `[]` stands for each entry of a list, and `*` for any name.
  std::string path;
  std::vector<Form> forms;
  std::string help;
  std::vector<std::string> choices;  ///< For a word.
  /// In a file with units. Nothing if any will do, or if it follows from another key.
  std::optional<Dimension> dimension = Dimension{};
  std::optional<std::string> fallback;  ///< The default; for a list, that of each entry.
  std::string derived_default;          ///< In words, where the reader works it out.
  std::optional<std::string> example;   ///< Only a required key has one, to show if it is missing.
  Capability needs = Capability::none;
  RestartRule restart = RestartRule::may_change;
  bool needs_temperature = false;  ///< Whether giving it makes the problem define one.
  std::string members;             ///< What the paths of its keys begin with, if it has any.

  // Each of these gives a copy with one more fact, so that an entry reads as a sentence.
  Key or_else(Form form) const;
  Key one_of(std::vector<std::string> words) const;
  Key in(const std::optional<Dimension>& units) const;
  Key in_any_units() const { return in(std::nullopt); }
  Key by_default(std::string text) const;
  Key by_default(double number) const;
  Key by_default_derived(std::string words) const;
  Key required(std::string as_in) const;
  Key needing(Capability capability) const;
  Key needing_temperature() const;
  Key on_restart(RestartRule rule) const;
  Key with_keys_of(const std::string& section) const;
};

/// Null if there is none.
const Key* find_key(std::span<const Key> table, std::string_view path);

/// For keys that all need the same.
std::vector<Key> all_needing(Capability capability, std::vector<Key> keys);

}  // namespace dispatch::input
