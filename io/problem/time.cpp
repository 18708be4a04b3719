// `time`.
#include "io/problem/sections.hpp"

namespace dispatch::input {

void read_time(const Section& time, const FormulaScope& constants, Problem& problem) {
  problem.end_time = read_non_negative(time.require("end", "0.2"), constants);
  if (const Node* steps = time.find("max_steps")) {
    problem.max_steps = read_count(*steps, constants, 0);
  }
  if (const Node* longest = time.find("max_dt")) {
    problem.max_dt = read_positive(*longest, constants);
    if (problem.end_time / problem.max_dt > static_cast<double>(kLargestCount) &&
        !problem.max_steps) {
      refuse(*longest, "the run would need over 2^53 steps to reach time.end.");
    }
  }
  const Node& least = time.get("least_step", problem.least_step_share);
  problem.least_step_share = read_non_negative(least, constants);
  if (problem.least_step_share >= 1)
    refuse(least, "it is a share of the earlier dt, such as 1e-4.");
  const Node& stepping = time.get("stepping", problem.refinement.levels > 0 ? "local" : "global");
  problem.stepping =
      std::array{Stepping::global, Stepping::local}[read_choice(stepping, {"global", "local"})];
}

}  // namespace dispatch::input
