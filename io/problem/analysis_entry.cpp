#include "io/problem/analysis_entry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

namespace dispatch::input {

bool is_label(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  });
}

ProblemKeys series_keys(const std::string& list, const std::string& help) {
  return {
      Key(list, list_of(Type::section, 0, kMostAnalyses), help)
          .or_else(Type::word)
          .one_of({"none"}),
      Key(list + "[].name", Type::text, "A part of the names of its files: letters, digits and _.")
          .by_default_derived("the variable, or the entry's place in its list"),
      Key(list + "[].every", Type::number, "The time between its files.")
          .in(dimension::kTime)
          .by_default_derived("output.snapshots.every"),
  };
}

ProblemKeys scale_keys(const std::string& list, const std::string& range_help,
                       const std::string& default_range) {
  return {
      Key(list + "[].scale", Type::word, "How the range is divided.")
          .one_of({"linear", "log"})
          .by_default("linear"),
      Key(list + "[].range", Type::pair, range_help)
          .in_any_units()
          .by_default_derived(default_range),
  };
}

EntryReader::EntryReader(const FormulaScope& constants, const Problem& problem)
    : constants_(constants),
      state_(analysis_scope(constants, problem)),
      problem_(problem),
      domain_(problem.domain) {}

std::string EntryReader::default_name(const Section& entry, const Node& value) {
  if (is_label(value.text)) return value.text;
  const std::string& path = entry.node().path;
  return path.substr(path.find('[') + 1, path.find(']') - path.find('[') - 1);
}

Formula EntryReader::weighted(const Node& node, Formula value, Formula weight) {
  Formula product = combine(Operation::multiply, std::move(value), std::move(weight));
  if (product.stack_needed() > kFormulaStack) refuse(node, "it is nested too deeply. Simplify it.");
  return product;
}

double EntryReader::coordinate(const Node& node, int axis) const {
  const double position = read_number(node, constants_);
  if (position < domain_.lower[axis] || position > domain_.upper[axis]) {
    refuse(node, fmt::format("that is outside the box, in which {} runs from {} to {}.",
                             kAxisNames[axis], domain_.lower[axis], domain_.upper[axis]));
  }
  return position;
}

Double3 EntryReader::point(const Node* node, Double3 fallback) const {
  if (node == nullptr) return fallback;
  const auto entries = read_list(*node, domain_.dimensions, "one for each axis");
  for (int axis = 0; axis < domain_.dimensions; ++axis) {
    fallback[axis] = coordinate(*entries[axis], axis);
  }
  return fallback;
}

Scale EntryReader::scale(const Node& kind, const Node* range, const Dimension& dimension) const {
  Scale scale{read_choice(kind) == 1, {}};
  if (range == nullptr) return scale;
  const auto ends = read_list(*range, 2, "the least value and the largest");
  const double least = read_number(*ends[0], constants_, dimension);
  const double largest = read_number(*ends[1], constants_, dimension);
  if (largest <= least || std::isinf(largest - least)) {
    refuse(*range, "the second value must be above the first, by a finite amount.");
  }
  if (scale.logarithmic && least <= 0) refuse(*range, "a log scale needs values above 0.");
  scale.range = {least, largest};
  return scale;
}

}  // namespace dispatch::input
