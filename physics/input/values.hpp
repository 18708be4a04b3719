// Turns nodes into typed values. Everything here throws bad_input.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "physics/formula/names.hpp"
#include "physics/input/node.hpp"

namespace dispatch::input {

/// Every whole number up to this is exact as a double.
constexpr std::int64_t kLargestCount = std::int64_t{1} << 53;

inline const std::array<std::string, 3> kAxisNames{"x", "y", "z"};
inline const std::string kTemperatureKey = "temperature";

/// A view of a map. The defaults that are asked of it are written into the tree.
class Section {
 public:
  explicit Section(Node& node);

  Node& node() const { return *node_; }
  Node* find(std::string_view key) const { return node_->find(key); }
  Node& require(std::string_view key) const;
  /// For a key that only some files need. `example` is a value, for the message if it is missing.
  Node& require(std::string_view key, std::string_view example) const;
  /// With the default of its entry.
  Node& get(std::string_view key) const;
  /// The default is a list of `count` copies of its entry's.
  Node& get_list(std::string_view key, int count) const;
  /// For a default that follows from other keys.
  Node& get_derived(std::string_view key, const std::string& fallback) const;
  Node& get_derived(std::string_view key, double fallback) const;
  Section section(std::string_view key) const;
  /// The maps in a list, which may be missing.
  std::vector<Section> sections(std::string_view key) const;

 private:
  Node& get_node(std::string_view key, Node fallback) const;

  Node* node_;
};

/// The key of `map`, or its default, which stays out of the tree and so of the resolved file.
Node given_or_default(const Node& map, std::string_view key);

/// `expected` completes "it must be".
const std::string& read_text(const Node& node, std::string_view expected);

/// From the folder of the problem file, or if --set gave it, from the working directory.
std::filesystem::path read_path(const Node& node, const std::filesystem::path& problem_file);

/// The index of the word among `choices`.
std::size_t read_choice(const Node& node, const std::vector<std::string>& choices);
/// The same among the choices of its entry.
std::size_t read_choice(const Node& node);
bool read_switch(const Node& node);
/// For a key that may be missing, a switch or a section.
bool is_on(const Node* node);

/// The `count` entries of a list. `meaning` says what they are: "one for each axis".
std::vector<const Node*> read_list(const Node& node, int count, std::string_view meaning);

/// The three of a vector.
std::vector<const Node*> read_vector(const Node& node);

/// Of any dimension.
Quantity read_quantity(const Node& node, const FormulaScope& scope);

/// What a value must be in a file with units. By default it is what its entry says.
using Expected = std::optional<Dimension>;

Formula read_formula(const Node& node, const FormulaScope& scope, const Expected& expected = {});

// A number is a formula in `constants` that comes to something finite.
double read_number(const Node& node, const FormulaScope& constants, const Expected& expected = {});
double read_positive(const Node& node, const FormulaScope& constants,
                     const Expected& expected = {});
double read_non_negative(const Node& node, const FormulaScope& constants,
                         const Expected& expected = {});
std::int64_t read_count(const Node& node, const FormulaScope& constants, std::int64_t least,
                        std::int64_t most = kLargestCount);

}  // namespace dispatch::input
