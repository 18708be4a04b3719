#include "src/bench/loopback.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "io/log.hpp"
#include "src/bench/whole_run.hpp"
#include "src/bench/workload.hpp"

namespace dispatch::bench {
namespace {

constexpr int kModelledRanks = 4096;
constexpr double kSecondsToPostRound = 2 * 26 * 1e-6;

struct LoopedCase {
  std::string name;
  Problem problem;
};

LoopedCase uniform_case(const Context& context, int cells) {
  const int steps = !context.device.is_gpu() ? 10 : cells > 256 ? 100 : 400;
  const std::string limit = fmt::format("time={{end: 1000, max_steps: {}}}", steps);
  return {fmt::format("{}^3", cells), problem_for(flow_for(context, cells), {&limit, 1})};
}

/// The blast is around a corner, so that all sides of the box cut through its finest patches.
LoopedCase adaptive_case(const Context& context, int cells) {
  const std::vector<std::string> blast{
      "initial={density: 1, pressure: 0.1, regions: [{where: 'min(x, 1 - x)^2 + min(y, 1 - y)^2 + "
      "min(z, 1 - z)^2 < 0.255^2', pressure: 10}]}",
      "refinement={levels: 2, criteria: [{jump: pressure, refine_above: 0.1, coarsen_below: "
      "0.025}]}",
      fmt::format("time={{end: 1000, max_steps: {}}}", context.device.is_gpu() ? 5 : 1)};
  return {"adaptive", problem_for(flow_for(context, cells), blast)};
}

/// The seconds that a run would take on each of many ranks. docs/performance.md explains the terms.
double modelled_seconds(const Outcome& looped, const Problem& problem, const Network& network) {
  const bool adaptive = problem.refinement.levels > 0;
  const double ticks = std::ldexp(looped.steps, problem.step_depth());
  const double collectives = ticks + looped.steps * (adaptive ? 10 : 2) + 2 * looped.history_rows;
  const double seconds = looped.seconds + collectives * network.delay * std::log2(kModelledRanks);
  if (!adaptive) return seconds;
  constexpr double kRoundsWithNeighbours = 20;
  constexpr double kImbalance = 0.05, kShareThatMoves = 0.1;
  const double state_bytes =
      looped.most_patches * problem.domain.cells_per_patch() * looped.bytes_per_update / 2;
  return seconds + kImbalance * looped.seconds +
         looped.steps * (kRoundsWithNeighbours * (network.delay + kSecondsToPostRound) +
                         kShareThatMoves * state_bytes / network.bytes_per_second);
}

/// What the messages of one multigrid cycle add on a uniform mesh. Nothing hides them.
double modelled_cycle_seconds(const Problem& problem, const Network& network) {
  const double side = problem.domain.cells[0];
  const double grids = std::log2(side * std::cbrt(kModelledRanks) / kPatch);
  constexpr double kCollectives = 2, kLayersOfFloats = 10;
  return (2 * grids + 2) * (network.delay + kSecondsToPostRound) +
         kCollectives * network.delay * std::log2(kModelledRanks) +
         kLayersOfFloats * 6 * side * side * sizeof(float) / network.bytes_per_second;
}

/// With one cycle in each step. `added` is the model's seconds for the messages of a plain step.
void model_gravity(const Context& context, const LoopedCase& run, const Network& network,
                   double added, Report& report) {
  const std::vector<std::string> gravity{"physics.self_gravity.G=0.1",
                                         "time={end: 1000, max_steps: 20}"};
  const Outcome alone = measure_run(
      context, [&] { return problem_for(flow_for(context, run.problem.domain.cells[0]), gravity); },
      {});
  const double step = alone.seconds / alone.steps;
  report.add({fmt::format("self-gravity {}, no messages", run.name), 1e3 * step,
              alone.ns_per_cell(), "", 1, 0.0, 100.0,
              100 * step / (step + added + modelled_cycle_seconds(run.problem, network)),
              static_cast<int>(alone.most_patches)});
}

void time_case(const Context& context, const LoopedCase& run, const Network& network,
               Report& report, plot::BarChart& chart) {
  const auto measure = [&](const Transport& transport) {
    return measure_run(context, [&] { return run.problem; }, {.transport = transport});
  };
  const Outcome alone = measure({});
  const auto add = [&](const std::string& path, const Outcome& outcome,
                       std::optional<double> modelled) {
    chart.bars.push_back(
        {fmt::format("loopback {}, {}", run.name, path), 1e3 * outcome.seconds / outcome.steps});
    report.add({chart.bars.back().label, 1e3 * outcome.seconds / outcome.steps,
                outcome.ns_per_cell(), "", 1, 1e-6 * outcome.bytes_sent / outcome.steps,
                100 * alone.seconds / outcome.seconds, modelled,
                static_cast<int>(outcome.most_patches)});
  };
  add("no messages", alone, {});
  double best = std::numeric_limits<double>::infinity();
  for (const MessagePath& path : context.message_paths()) {
    const Outcome looped = measure({path.direct, network});
    if (looped.kinetic_energy != alone.kinetic_energy) {
      throw SharedError(Status::numerical_failure,
                        "the next row's result differs from that without messages, so its time "
                        "would mean nothing");
    }
    const double modelled = modelled_seconds(looped, run.problem, network);
    add(path.name, looped, 100 * alone.seconds / modelled);
    best = std::min(best, modelled);
  }
  if (run.problem.refinement.levels == 0) {
    model_gravity(context, run, network, (best - alone.seconds) / alone.steps, report);
  }
}

}  // namespace

void time_loopback(const Context& context, Report& report, plot::BarChart& chart) {
  const Network network{1e9 * context.gigabytes_per_second, 1e-6 * context.delay_microseconds};
  log::line(
      fmt::format("Loopback: whole runs, whose messages arrive no sooner than at {:g} GB/s "
                  "with a delay of {:g} microseconds. model_pct is a model of {} ranks, not a "
                  "measurement.",
                  context.gigabytes_per_second, context.delay_microseconds, kModelledRanks));
  // Loads the kernels, and lets MPI set itself up.
  for (const MessagePath& path : context.message_paths()) {
    measure_run(context, [&] { return uniform_case(context, 4 * kPatch).problem; },
                {.enough_updates = 1, .transport = Transport{path.direct, network}});
  }
  const int cells = context.cells_or(256, 64);
  time_case(context, uniform_case(context, cells), network, report, chart);
  if (context.device.is_gpu() && !context.cells) {
    time_case(context, uniform_case(context, 2 * cells), network, report, chart);
  }
  const int root =
      context.device.is_gpu() ? std::min(cells, 256) : nearest_multiple(cells / 2, kPatch);
  time_case(context, adaptive_case(context, root), network, report, chart);
}

}  // namespace dispatch::bench
