#include "src/bench/workload.hpp"

#include <fmt/format.h>

#include "patches/mesh/first_mesh.hpp"
#include "patches/remesh.hpp"
#include "src/bench/probes.hpp"

namespace dispatch::bench {
namespace {

// Density and pressure waves in an Arnold-Beltrami-Childress flow: everything has a slope.
constexpr const char* kGas = R"(
constants: {k: 2*pi}
initial:
  density: 1 + 0.3*sin(k*(x + y + z))
  pressure: 1 + 0.3*cos(k*(x - y + z))
  velocity: [0.4*sin(k*z) + 0.3*cos(k*y), 0.5*sin(k*x) + 0.4*cos(k*z), 0.3*sin(k*y) + 0.5*cos(k*x)]
time: {end: 1}
)";
// No component varies along its own axis, so the divergence is zero.
constexpr const char* kField =
    "initial.magnetic=[0.5*sin(k*(y + z)), 0.5*cos(k*(z + x)), 0.5*sin(k*(x - y))]";

constexpr const char* kHeat = R"(
physics: {diffusivity: 0.01}
initial:
  temperature: 2 + sin(2*pi*x)*cos(2*pi*y)
time: {end: 1}
)";

}  // namespace

Problem problem_for(const Flow& flow, std::span<const std::string> changes) {
  const bool heat = flow.equations == "heat";
  const auto list = [&](int unit) {
    const Int3 sizes = unit * flow.cubes;
    return heat ? fmt::format("[{}, {}]", sizes[0], sizes[1])
                : fmt::format("[{}, {}, {}]", sizes[0], sizes[1], sizes[2]);
  };
  std::vector<std::string> overrides{"physics.equations=" + flow.equations,
                                     "solver.precision=" + flow.precision,
                                     "mesh.patch=" + std::to_string(flow.patch),
                                     "mesh.cells=" + list(flow.cells), "mesh.upper=" + list(1)};
  if (flow.equations == "mhd") overrides.emplace_back(kField);
  overrides.insert(overrides.end(), changes.begin(), changes.end());
  return parse_problem(heat ? kHeat : kGas, "bench", overrides);
}

std::string Flow::text() const {
  return fmt::format("{}, {} precision, {}^{} cells", equations, precision, cells,
                     equations == "heat" ? 2 : 3);
}

Flow flow_for(const Choices& choices, int cells, int patch) {
  return {choices.equations.value_or("hydro"), choices.precision.value_or("single"),
          nearest_multiple(cells, patch), patch};
}

Workload::Workload(const Flow& flow, Device& device)
    : flow_(flow),
      problem_(problem_for(flow)),
      engine_(problem_, device),
      advance_([this](const Stream& stream, const Bunch& bunch) {
        engine_.solver->integrator().advance({stream, engine_.fields.table(), bunch});
      }),
      device_hashes_(device) {
  const PhaseTimer range(phases_, "set-up");
  ranks::together([&] { require_room(); });
  lay_out(engine_.fields, share_of_roots(problem_.domain));
  device_hashes_.reserve(patches(), stream());
  engine_.initialise();
  engine_.stepper.share();
  engine_.fields.set_tick({0, problem_.cfl / engine_.fastest_rate()});
  engine_.solver->integrator().advance(engine_.job_for_all());
  expected_ = hashes(engine_.fields.table());
}

void Workload::require_room() const {
  const Device& device = engine_.fields.device();
  const double needed =
      engine_.fields.storage().bytes_needed(problem_.domain.root_patches() / ranks::count(), 0);
  const auto free = static_cast<double>(device.free_bytes());
  if (needed <= free) return;
  // A study may round the width up by half of its widest patch.
  const int fitting = static_cast<int>(flow_.cells * std::cbrt(0.95 * free / needed)) - 20;
  throw Error(Status::out_of_memory,
              fmt::format("{} need {:.3g} GiB on the {}, but {:.3g} GiB are free. Use --cells {} "
                          "or less.",
                          flow_.text(), needed / (1 << 30), device.is_gpu() ? "GPU" : "host",
                          free / (1 << 30), std::max(1, fitting / kPatch) * kPatch));
}

double Workload::cell_count() const {
  return static_cast<double>(problem_.domain.root_patches()) * problem_.domain.cells_per_patch();
}

double Workload::bytes_per_step() const {
  const Layout& layout = engine_.fields.storage().layout;
  return 2 * cell_count() * layout.variables * bytes_per_value(layout.precision);
}

void Workload::gather_all(Scheduler& scheduler, PatchList& list) const {
  const auto records = engine_.fields.records();
  const unsigned tick = engine_.fields.tick();
  scheduler.gather(list, patches(), [&](int patch) { return records[patch].is_due(tick); });
}

Hashes Workload::hashes(const PatchTable& table) const {
  hash_end_states(stream(), table, patches(), device_hashes_.data());
  Hashes found(patches());
  device_hashes_.download(found, stream());
  return found;
}

Timing Workload::time(double budget, const std::function<void()>& step) {
  {
    const PhaseTimer range(phases_, "warm-up and check");
    poison_end_states(stream(), engine_.fields.table(), patches());
    step();
    require_same_result(hashes(engine_.fields.table()), expected_);
  }
  return repeat_for(budget, [&] {
    step();
    stream().synchronise();
  });
}

Timing Workload::time(double budget, const SchedulerSettings& settings) {
  Scheduler scheduler(engine_.fields.device(), stream(), settings);
  PatchList list(engine_.fields.device());
  gather_all(scheduler, list);
  return time(budget, [&] { scheduler.repeat(list, advance_); });
}

void require_same_result(const Hashes& found, const Hashes& expected) {
  int wrong = 0;
  for (std::size_t patch = 0; patch < found.size(); ++patch)
    wrong += found[patch] != expected[patch];
  wrong = ranks::reduced(wrong, ranks::Reduction::sum);
  if (wrong == 0) return;
  throw SharedError(Status::numerical_failure,
                    fmt::format("the next row's result differs from the single kernel's in {} "
                                "patches, so its time would mean nothing",
                                wrong));
}

}  // namespace dispatch::bench
