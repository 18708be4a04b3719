// `output.history`.
#include "io/problem/sections.hpp"

namespace dispatch::input {

void read_history(const Section& output, const FormulaScope& constants, Problem& problem) {
  OutputSettings& settings = problem.output;
  const Node* history = output.find("history");
  if (history != nullptr && history->kind != Node::Kind::map) {
    refuse(*history, "it must be like {steps: 10}.");
  }
  const Node& steps =
      output.section("history").get("steps", std::to_string(settings.history_steps));
  settings.history_steps = read_count(steps, constants, 1);
}

}  // namespace dispatch::input
