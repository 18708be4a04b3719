// `time`.
#include "io/problem/sections.hpp"
#include "physics/sinks/settings.hpp"

namespace dispatch::input {
namespace {

StopCondition read_stop(const Node& node, const FormulaScope& constants, const Problem& problem) {
  const FormulaScope state = analysis_scope(constants, problem);
  FormulaScope totals = constants;
  totals.time = true;
  totals.state = {"sinks", "sink_mass"};
  totals.dimension_of.emplace(totals.state[StopCondition::kSinkMass], dimension::kMass);
  const auto is_named = [&](const std::string& name) {
    return mentions(node, name) && !state.has_own(name);
  };
  const bool of_sinks = std::ranges::any_of(totals.state, is_named);
  if (of_sinks && problem.find<SinkSettings>() == nullptr)
    refuse(node, "there is no physics.sinks.");
  const Formula condition = read_formula(node, of_sinks ? totals : state, dimension::kNone);
  if (condition.is_constant()) refuse(node, "it never changes. Write one like density > 1e6.");
  return {combine(Operation::not_equal, condition, Formula{}), introduce(node), of_sinks};
}

}  // namespace

ProblemKeys time_keys() {
  using Bound = ProblemKey::Bound;
  return {
      Key("time", Type::section, "The length of the run, and of its steps."),
      no_less(Key("time.end", Type::number, "When the run ends. It starts at 0.")
                  .in(dimension::kTime)
                  .required("0.2"),
              [](const Problem&, const Clock& reached, const Problem& now) {
                return Bound{now.end_time, reached.time};
              }),
      no_less(Key("time.max_steps", Type::count,
                  "A limit on the steps. Reaching it counts as finished."),
              [](const Problem&, const Clock& reached, const Problem& now) {
                return Bound{now.max_steps, static_cast<double>(reached.step)};
              }),
      Key("time.stop_when", Type::formula,
          "The run is finished once this holds in any cell, or of `sinks` and `sink_mass`."),
      Key("time.max_dt", Type::number, "The longest step.").in(dimension::kTime),
      Key("time.least_step", Type::number,
          "The run fails if dt falls below this share of what it was, for no known cause.")
          .by_default(Problem{}.least_step_share),
      Key("time.stepping", Type::word, "With `local`, each patch takes its own power-of-two step.")
          .one_of({"global", "local"})
          .by_default_derived("global; local with refinement"),
  };
}

void read_time(const Section& time, const FormulaScope& constants, Problem& problem) {
  problem.end_time = read_non_negative(time.require("end"), constants);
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
  if (const Node* stop = time.find("stop_when"))
    problem.stop = read_stop(*stop, constants, problem);
  const Node& least = time.get("least_step");
  problem.least_step_share = read_non_negative(least, constants);
  if (problem.least_step_share >= 1)
    refuse(least, "it is a share of the earlier dt, such as 1e-4.");
  const Node& stepping =
      time.get_derived("stepping", problem.refinement.levels > 0 ? "local" : "global");
  problem.stepping = std::array{Stepping::global, Stepping::local}[read_choice(stepping)];
}

}  // namespace dispatch::input
