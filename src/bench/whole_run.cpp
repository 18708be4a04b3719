#include "src/bench/whole_run.hpp"

#include <fmt/format.h>

#include "io/log.hpp"
#include "patches/platform/ranks.hpp"
#include "src/run/stopwatch.hpp"
#include "src/simulation.hpp"
#include "src/simulation/engine.hpp"

namespace dispatch::bench {
namespace {

struct RunCounts {
  std::int64_t most_leaves = 0;
  int history_rows = 0;
  double kinetic_energy = 0;
};

RunCounts run_to_end(const Problem& problem, Simulation& simulation, const RunChoices& choices) {
  const Clock& clock = simulation.clock();
  const auto finished = [&] {
    return clock.time >= problem.end_time || clock.step == problem.max_steps ||
           clock.cell_updates >= choices.enough_updates;
  };
  RunCounts counts;
  const auto compute_history_row = [&] {
    const Totals totals = simulation.totals();
    if (choices.inspects) simulation.inspect(totals);
    ++counts.history_rows;
    counts.kinetic_energy = totals.kinetic_energy;
  };
  compute_history_row();
  while (!finished()) {
    simulation.step(problem.end_time);
    if (problem.output.has_regular_row(clock) || finished()) compute_history_row();
    counts.most_leaves = std::max(counts.most_leaves, simulation.patch_count());
  }
  return counts;
}

}  // namespace

Outcome measure_run(const Context& context, const std::function<Problem()>& read,
                    const RunChoices& choices) {
  const Stopwatch setting_up;
  const Problem problem = read();
  // A Device of its own, so that the peak of memory is this run's.
  Device device(context.device.is_gpu() ? DeviceChoice::gpu : DeviceChoice::cpu,
                ranks::self_on_node());
  Simulation simulation(problem, device, choices.transport.value_or(Transport{context.direct_mpi}));
  simulation.start();
  if (choices.inspects) simulation.inspect_start();
  const double setup_seconds = setting_up.seconds();

  const Stopwatch stepping;
  const RunCounts counts = run_to_end(problem, simulation, choices);
  const double seconds = stepping.seconds();
  auto phases = simulation.seconds_by_phase();
  const double bytes =
      ranks::reduced(static_cast<double>(device.peak_bytes()), ranks::Reduction::sum);
  const double cells = static_cast<double>(counts.most_leaves) * problem.domain.cells_per_patch();
  return {.setup_seconds = setup_seconds,
          .seconds = seconds,
          .regrid_seconds = phases["regrid"],
          .plan_seconds = phases["plan"],
          .history_seconds = phases["history"],
          .steps = static_cast<double>(simulation.clock().step),
          .updates = static_cast<double>(simulation.clock().cell_updates),
          .history_rows = static_cast<double>(counts.history_rows),
          .most_patches = static_cast<double>(counts.most_leaves),
          .bytes_sent = static_cast<double>(simulation.engine().exchange.bytes_sent()),
          .kinetic_energy = counts.kinetic_energy,
          .bytes_per_cell = bytes / cells,
          .bytes_per_update = 2.0 * static_cast<double>(problem.solver.model->variables.size()) *
                              bytes_per_value(problem.solver.precision)};
}

void Failures::attempt(const std::string& name, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    // Ranks can only go on together if all of them know.
    if (ranks::count() > 1 && dynamic_cast<const SharedError*>(&error) == nullptr) throw;
    log::warning(name + " failed: " + error.what());
    statuses_.push_back(error.status());
  }
}

void Failures::raise() const {
  if (statuses_.empty()) return;
  throw SharedError(statuses_.front(),
                    fmt::format("{} of the cases failed, as said above", statuses_.size()));
}

}  // namespace dispatch::bench
