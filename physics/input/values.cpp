#include "physics/input/values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "physics/formula/parser.hpp"
#include "physics/formula/spelling.hpp"

namespace dispatch::input {
namespace {

[[noreturn]] void refuse_formula(const Node& node, const FormulaError& error) {
  constexpr std::size_t kShownBefore = 60;
  const std::size_t first = error.offset() - std::min(error.offset(), kShownBefore);
  refuse(node, fmt::format("column {} of this formula cannot be read. {}\n  {}\n  {:>{}}",
                           error.offset() + 1, error.what(), excerpt(node.text.substr(first)), '^',
                           error.offset() - first + 1));
}

const Key& declared(const Key* entry, std::string_view key) {
  if (entry == nullptr) throw std::logic_error(fmt::format("the key `{}` has no entry", key));
  return *entry;
}

Node default_of(const Node& map, std::string_view key) {
  const Key& entry = declared(map.entry_of(key), key);
  return {.kind = Node::Kind::scalar,
          .place = map.place,
          .text = entry.fallback.value(),
          .entry = &entry};
}

}  // namespace

Section::Section(Node& node) : node_(&node) {
  if (node.kind == Node::Kind::empty) node.kind = Node::Kind::map;
  if (node.kind != Node::Kind::map) {
    refuse(node, "it must hold keys, each written `key: value` with a space after the colon.");
  }
}

Node& Section::require(std::string_view key) const {
  return require(key, declared(node_->entry_of(key), key).example.value());
}

Node& Section::require(std::string_view key, std::string_view example) const {
  if (Node* found = find(key)) return *found;
  fail(node_->place, fmt::format("{0}.{1} is required, but missing. Add it under `{0}`, as in "
                                 "`{1}: {2}`.",
                                 node_->path, key, example));
}

Node& Section::get_node(std::string_view key, Node fallback) const {
  if (Node* found = find(key)) return *found;
  fallback.place = node_->place;
  return adopt(*node_, std::move(fallback), key);
}

Node& Section::get(std::string_view key) const { return get_node(key, default_of(*node_, key)); }

Node& Section::get_list(std::string_view key, int count) const {
  return get_node(
      key, {.kind = Node::Kind::list, .children = std::list<Node>(count, default_of(*node_, key))});
}

Node& Section::get_derived(std::string_view key, const std::string& fallback) const {
  return get_node(key, {.kind = Node::Kind::scalar, .text = fallback});
}

Node& Section::get_derived(std::string_view key, double fallback) const {
  return get_derived(key, fmt::format("{}", fallback));
}

Section Section::section(std::string_view key) const { return Section(get_node(key, {})); }

std::vector<Section> Section::sections(std::string_view key) const {
  Node* list = find(key);
  if (list == nullptr) return {};
  if (list->kind == Node::Kind::empty) list->kind = Node::Kind::list;
  if (list->kind != Node::Kind::list) {
    refuse(*list, "it must be a list. Start each entry with `- `, or write [{...}, {...}].");
  }
  return {list->children.begin(), list->children.end()};
}

Node given_or_default(const Node& map, std::string_view key) {
  const auto given = std::ranges::find(map.children, key, &Node::key);
  return given != map.children.end() ? *given : default_of(map, key);
}

const std::string& read_text(const Node& node, std::string_view expected) {
  if (node.kind != Node::Kind::scalar) refuse(node, fmt::format("it must be {}.", expected));
  return node.text;
}

std::filesystem::path read_path(const Node& node, const std::filesystem::path& problem_file) {
  const std::string& text = read_text(node, "the path of a file");
  if (text.empty()) refuse(node, "it must be the path of a file.");
  if (text.starts_with('~')) refuse(node, "only a shell expands `~`. Write the full path.");
  return node.from_override ? std::filesystem::path(text) : problem_file.parent_path() / text;
}

std::size_t read_choice(const Node& node, const std::vector<std::string>& choices) {
  const std::string& word = read_text(node, fmt::format("one of {}", fmt::join(choices, ", ")));
  const auto found = std::ranges::find_if(
      choices, [&](const std::string& choice) { return same_word(choice, word); });
  if (found == choices.end()) refuse(node, "that is not a choice. " + suggest(word, choices));
  return found - choices.begin();
}

std::size_t read_choice(const Node& node) {
  return read_choice(node, declared(node.entry, node.path).choices);
}

bool is_on(const Node* node) {
  return node != nullptr && (node->kind == Node::Kind::map || read_switch(*node));
}

bool read_switch(const Node& node) { return read_choice(node, {"false", "true"}) == 1; }

std::vector<const Node*> read_list(const Node& node, int count, std::string_view meaning) {
  if (node.kind != Node::Kind::list || std::ssize(node.children) != count) {
    refuse(node, fmt::format("it must be a list of {} in square brackets, {}.", count, meaning));
  }
  std::vector<const Node*> entries;
  for (const Node& entry : node.children) entries.push_back(&entry);
  return entries;
}

std::vector<const Node*> read_vector(const Node& node) {
  return read_list(node, 3, "for x, y and z, whatever the mesh's dimension");
}

Quantity read_quantity(const Node& node, const FormulaScope& scope) {
  try {
    return parse_quantity(read_text(node, "a number or a formula"), scope);
  } catch (const FormulaError& error) {
    refuse_formula(node, error);
  }
}

Formula read_formula(const Node& node, const FormulaScope& scope, const Expected& expected) {
  Quantity quantity = read_quantity(node, scope);
  const Expected stated = expected ? expected : declared(node.entry, node.path).dimension;
  const Dimension wanted = scope.with_units(stated.value_or(quantity.dimension));
  if (quantity.is(wanted)) return std::move(quantity.formula);
  const bool bare = quantity.dimension == dimension::kNone;
  refuse(node,
         fmt::format("that is {}, and it must be {}.{}", quantity.dimension.describe(),
                     wanted.describe(),
                     bare ? " This file has units, so every value but 0 needs its own." : ""));
}

double read_number(const Node& node, const FormulaScope& constants, const Expected& expected) {
  const double value = read_formula(node, constants, expected)({});
  if (!std::isfinite(value)) {
    refuse(node, fmt::format("that comes to {}. It must be a finite number.", value));
  }
  return value;
}

double read_positive(const Node& node, const FormulaScope& constants, const Expected& expected) {
  const double value = read_number(node, constants, expected);
  if (value <= 0) refuse(node, "it must be greater than 0.");
  return value;
}

double read_non_negative(const Node& node, const FormulaScope& constants,
                         const Expected& expected) {
  const double value = read_number(node, constants, expected);
  if (value < 0) refuse(node, "it must be 0 or more.");
  return value;
}

std::int64_t read_count(const Node& node, const FormulaScope& constants, std::int64_t least,
                        std::int64_t most) {
  const double value = read_number(node, constants);
  if (value != std::floor(value) || value < static_cast<double>(least) ||
      value > static_cast<double>(most)) {
    refuse(node, fmt::format("it must be a whole number from {} to {}, not {}.", least,
                             most == kLargestCount ? "2^53" : std::to_string(most), value));
  }
  return static_cast<std::int64_t>(value);
}

}  // namespace dispatch::input
