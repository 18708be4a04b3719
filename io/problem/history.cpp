// `output.history`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/problem/packages.hpp"
#include "io/problem/sections.hpp"

namespace dispatch::input {
namespace {

constexpr std::size_t kMostSums = 64;

void read_sums(Node& sums, const FormulaScope& state, Problem& problem) {
  if (sums.kind != Node::Kind::map || sums.children.size() > kMostSums) {
    refuse(sums, fmt::format("it must name up to {} formulas, as in {{dense_mass: density * "
                             "(density > 2)}}.",
                             kMostSums));
  }
  const std::vector<std::string> taken = reserved_columns(problem.solver);
  for (const Node& sum : sums.children) {
    if (!is_name(sum.key)) {
      refuse(sum, "a column's name has only letters, digits and _, with no digit first.");
    }
    if (std::ranges::count(taken, sum.key) > 0) {
      refuse(sum, "history.csv has its own column of that name. Choose another.");
    }
    problem.output.history_sums.push_back({sum.key, read_quantity(sum, state).formula});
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
  settings.history_steps = read_count(history.get("steps"), constants, 1);
  if (Node* sums = history.find("sums")) {
    read_sums(*sums, state_scope(constants, problem), problem);
  }
}

}  // namespace dispatch::input
