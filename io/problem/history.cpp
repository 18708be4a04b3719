// `output.history`.
#include <fmt/format.h>

#include <algorithm>

#include "io/history.hpp"
#include "io/problem/sections.hpp"

namespace dispatch::input {
namespace {

void read_sums(Node& sums, const FormulaScope& state, Problem& problem) {
  constexpr std::size_t kMostSums = 64;
  if (sums.kind != Node::Kind::map || sums.children.size() > kMostSums) {
    refuse(sums, fmt::format("it must name up to {} formulas, as in {{dense_mass: density * "
                             "(density > 2)}}.",
                             kMostSums));
  }
  std::vector<std::string> taken = built_in_columns();
  for (const std::string& scalar : problem.solver.scalars) taken.push_back(scalar + "_mass");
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

}  // namespace

void read_history(const Section& output, const FormulaScope& constants, Problem& problem) {
  OutputSettings& settings = problem.output;
  const Node* given = output.find("history");
  if (given != nullptr && given->kind != Node::Kind::map) {
    refuse(*given, "it must be like {steps: 10}.");
  }
  const Section history = output.section("history");
  settings.history_steps =
      read_count(history.get("steps", std::to_string(settings.history_steps)), constants, 1);
  if (Node* sums = history.find("sums")) {
    read_sums(*sums, state_scope(constants, problem), problem);
  }
}

}  // namespace dispatch::input
