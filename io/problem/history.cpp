// `output.history`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/problem/output.hpp"
#include "io/problem/packages.hpp"
#include "io/problem/sections.hpp"

namespace dispatch::input {
namespace {

constexpr std::size_t kMostSums = 64;

/// Calls `add(name, quantity)` for each column under `key`.
template <class Add>
void read_columns(const Section& history, const char* key, const char* example,
                  const FormulaScope& scope, const Problem& problem, const Add& add) {
  const Node* map = history.find(key);
  if (map == nullptr) return;
  require_formulas(*map, kMostSums, example);
  const std::vector<std::string> taken = reserved_columns(problem.solver);
  for (const Node& column : map->children) {
    if (!is_name(column.key)) {
      refuse(column, "a column's name has only letters, digits and _, with no digit first.");
    }
    if (std::ranges::count(taken, column.key) > 0) {
      refuse(column, "history.csv has its own column of that name. Choose another.");
    }
    if (std::ranges::count(problem.output.history_sums, column.key, &HistorySum::name) +
            std::ranges::count(problem.output.history_extremes, column.key, &HistoryExtreme::name) >
        0) {
      refuse(column, "another of your columns has that name. Choose another.");
    }
    add(column.key, read_quantity(column, scope));
  }
}

std::string names_of_sums(const Problem& problem) {
  std::vector<std::string> names;
  for (const HistorySum& sum : problem.output.history_sums) names.push_back(sum.name);
  return fmt::format("{{{}}}", fmt::join(names, ", "));
}

}  // namespace

ProblemKeys history_keys() {
  return {
      Key("output.history", Type::section, "The rows and columns of history.csv."),
      Key("output.history.steps", Type::count,
          "Steps between rows. The first and last step always get one.")
          .by_default(std::to_string(OutputSettings{}.history_steps)),
      Key("output.history.every", Type::number,
          "A row at each exact multiple of this time. Then `steps` adds rows only if it is given.")
          .in(dimension::kTime),
      Key("output.history.min", map_of(Type::formula, kMostSums),
          "Further columns: the least values of formulas of the state.")
          .in_any_units(),
      Key("output.history.max", map_of(Type::formula, kMostSums),
          "Further columns: the largest values of formulas of the state.")
          .in_any_units(),
      fixed(Key("output.history.sums", map_of(Type::formula, kMostSums),
                "Further columns: formulas of the state, integrated over the box.")
                .in_any_units(),
            names_of_sums, RestartRule::fixed_names),
  };
}

void read_history(const Section& output, const FormulaScope& constants, Problem& problem) {
  OutputSettings& settings = problem.output;
  const Node* given = output.find("history");
  if (given != nullptr && given->kind != Node::Kind::map) {
    refuse(*given, "it must be like {steps: 10}.");
  }
  const Section history = output.section("history");
  const Node* every = history.find("every");
  if (every != nullptr) settings.history_interval = read_interval(*every, constants, problem);
  settings.history_steps = every != nullptr && history.find("steps") == nullptr
                               ? kLargestCount
                               : read_count(history.get("steps"), constants, 1);

  const FormulaScope scope = analysis_scope(constants, problem);
  read_columns(history, "sums", "{dense_mass: density * (density > 2)}", scope, problem,
               [&](const std::string& name, const Quantity& value) {
                 settings.history_sums.push_back({name, value.formula, value.dimension});
               });
  for (const bool is_minimum : {true, false}) {
    read_columns(
        history, is_minimum ? "min" : "max", "{peak: density}", scope, problem,
        [&](const std::string& name, const Quantity& value) {
          settings.history_extremes.push_back(
              {name, is_minimum ? combine(Operation::negate, value.formula) : value.formula,
               is_minimum, value.dimension});
        });
  }
}

}  // namespace dispatch::input
