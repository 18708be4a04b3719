// Turns nodes into typed values. Everything here throws bad_input.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "io/problem/node.hpp"
#include "physics/formula/names.hpp"

namespace dispatch::input {

/// Every whole number up to this is exact as a double.
constexpr std::int64_t kLargestCount = std::int64_t{1} << 53;

/// A view of a map. The defaults that are asked of it are written into the tree.
class Section {
 public:
  explicit Section(Node& node);

  Node& node() const { return *node_; }
  Node* find(std::string_view key) const { return node_->find(key); }
  /// `example` is a value, for the message if the key is missing.
  Node& require(std::string_view key, std::string_view example) const;
  Node& get(std::string_view key, const std::string& fallback) const;
  Node& get(std::string_view key, double fallback) const;
  /// The default is a list of `count` copies of `fallback`.
  Node& get_list(std::string_view key, int count, const std::string& fallback) const;
  Section section(std::string_view key) const;
  /// The maps in a list, which may be missing.
  std::vector<Section> sections(std::string_view key) const;

 private:
  Node& get_node(std::string_view key, Node fallback) const;

  Node* node_;
};

/// `expected` completes "it must be".
const std::string& read_text(const Node& node, std::string_view expected);

/// From the folder of the problem file, or if --set gave it, from the working directory.
std::filesystem::path read_path(const Node& node, const std::filesystem::path& problem_file);

/// The index of the word among `choices`.
std::size_t read_choice(const Node& node, const std::vector<std::string>& choices);
bool read_switch(const Node& node);

/// The `count` entries of a list. `meaning` says what they are: "one for each axis".
std::vector<const Node*> read_list(const Node& node, int count, std::string_view meaning);

/// Of any dimension.
Quantity read_quantity(const Node& node, const FormulaScope& scope);

/// What a value must be in a file with units. By default it follows from the key.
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
