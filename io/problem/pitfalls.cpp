#include "io/problem/pitfalls.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace dispatch::input {
namespace {

std::ptrdiff_t unclosed(const std::string& text) {
  return std::ranges::count(text, '(') - std::ranges::count(text, ')');
}

/// Inside [] or {}, `max(a, b)` becomes `max(a` and then `b)`, as an entry or as a key.
void check_split_formulas(const Node& parent) {
  const Node* first = nullptr;
  std::string formula;
  std::ptrdiff_t open = 0;
  for (const Node& child : parent.children) {
    if (first == nullptr) {
      if (child.quoted || unclosed(child.text) <= 0) continue;
      first = &child;
      formula = child.text;
      open = unclosed(formula);
      continue;
    }
    const std::string& piece = parent.kind == Node::Kind::map ? child.key : child.text;
    formula += ", " + piece;
    open += unclosed(piece);
    if (open > 0) continue;
    refuse(*first, fmt::format("that is only the start of a formula, which YAML split at its "
                               "commas. Put it in quotes: \"{}\"",
                               excerpt(formula)));
  }
}

void check_duplicates(const Node& map) {
  std::map<std::string_view, const Node*> seen;
  for (const Node& child : map.children) {
    const auto [earlier, is_new] = seen.emplace(child.key, &child);
    if (is_new) continue;
    refuse(child, fmt::format("this key is a duplicate of {}. Keep one of them, or merge them.",
                              cite(*earlier->second)));
  }
}

}  // namespace

void check_pitfalls(const Node& node) {
  check_split_formulas(node);
  if (node.kind == Node::Kind::map) check_duplicates(node);
  for (const Node& child : node.children) check_pitfalls(child);
}

}  // namespace dispatch::input
