// Whole runs of blasts.
#include <fmt/format.h>

#include "io/log.hpp"
#include "src/bench/report.hpp"
#include "src/bench/whole_run.hpp"

namespace dispatch::bench {
namespace {

// The blasts of inputs/, which an installed program does not have at hand.
constexpr const char* kBlast = R"(
physics: {gamma: 5/3}
mesh: {lower: [-0.5, -0.5, -0.5], upper: [0.5, 0.5, 0.5]}
initial:
  density: 1
  pressure: 0.1
  regions: [{where: r < 0.1, pressure: 10}]
)";
constexpr const char* kRefinement =
    "refinement={levels: 2, criteria: [{jump: pressure, refine_above: 0.1, coarsen_below: 0.025}]}";
constexpr const char* kHotSpot = "hot spot";

using Overrides = std::vector<std::string>;

struct Case {
  std::string what, equations, precision;
  int cells = 0;
  Overrides overrides;
  int dimensions = 3;

  std::string name() const {
    return fmt::format("{} {} {}^{} {}", equations, precision, cells, dimensions, what);
  }
};

Problem blast_for(const Case& run) {
  Overrides overrides{"physics.equations=" + run.equations, "solver.precision=" + run.precision};
  if (run.equations == "mhd") overrides.emplace_back("initial.magnetic=[1, 0, 0]");
  if (run.dimensions == 2) {
    overrides.push_back(fmt::format(
        "mesh={{cells: [{0}, {0}], lower: [-0.5, -0.5], upper: [0.5, 0.5]}}", run.cells));
  } else {
    overrides.push_back(fmt::format("mesh.cells=[{0}, {0}, {0}]", run.cells));
  }
  overrides.insert(overrides.end(), run.overrides.begin(), run.overrides.end());
  return parse_problem(kBlast, "blast", overrides);
}

Overrides for_steps(int steps, int patch = kPatch) {
  return {fmt::format("time={{end: 1000, max_steps: {}}}", steps),
          fmt::format("mesh.patch={}", patch)};
}

/// The cases of one set of equations in one precision, scaled to a largest uniform mesh.
void add_blasts(std::vector<Case>& cases, const std::string& equations,
                const std::string& precision, int cells, bool with_variants) {
  const auto add = [&](const std::string& what, int width, Overrides overrides, int axes = 3) {
    cases.push_back({what, equations, precision, width, std::move(overrides), axes});
  };
  add("blast", cells, for_steps(100));
  for (const int patch : {24, 32, 40}) {
    add(fmt::format("blast, patch {}", patch), nearest_multiple(cells * 15 / 16, patch),
        for_steps(30, patch));
  }
  if (!with_variants) return;
  for (const int small : {64, 128}) {
    if (small < cells) add("blast", small, for_steps(1000));
  }
  add("blast", 8 * cells, for_steps(100), 2);
  add("blast, adaptive", nearest_multiple(cells / 4, kPatch),
      {kRefinement, equations == "mhd" ? "time.end=0.05" : "time.end=0.1"});
}

/// A small region 10^4 times as hot as the rest, which local steps should pay for.
Case hot_spot(const std::string& stepping, const std::string& precision, int cells) {
  const std::string region = fmt::format("initial.regions=[{{where: r < {}, pressure: 1e4}}]",
                                         std::max(0.02, 2.0 / cells));
  return {fmt::format("{}, {}", kHotSpot, stepping),
          "hydro",
          precision,
          cells,
          {"initial.pressure=1", region, "time.end=0.005", "time.stepping=" + stepping}};
}

std::vector<Case> cases_for(const Context& context) {
  const int cells = context.cells_or(512, 64);
  const std::string main_precision = context.precision.value_or("single");
  std::vector<Case> cases;
  for (const std::string equations : {"hydro", "mhd"}) {
    for (const std::string precision : {"single", "double"}) {
      if (context.equations.value_or(equations) != equations) continue;
      if (context.precision.value_or(precision) != precision) continue;
      add_blasts(cases, equations, precision, cells, precision == main_precision);
    }
  }
  if (context.equations == "mhd") return cases;
  const int box = std::max(nearest_multiple(cells / 2, kPatch), std::min(cells, 64));
  for (const char* stepping : {"global", "local"}) {
    cases.push_back(hot_spot(stepping, main_precision, box));
  }
  return cases;
}

std::vector<Entry> row_for(const Context& context, const Case& run, const Outcome& outcome) {
  const double seconds = outcome.seconds;
  return {run.name(),
          outcome.ns_per_cell(),
          context.bandwidth_percent(outcome.updates * outcome.bytes_per_update, seconds),
          outcome.steps,
          1e-6 * outcome.updates,
          seconds,
          100 * outcome.regrid_seconds / seconds,
          100 * outcome.plan_seconds / seconds,
          outcome.bytes_per_cell,
          outcome.setup_seconds};
}

}  // namespace

void speed_study(const Context& context) {
  log::line(
      "Each case is one whole run, without warm-up or files, and with history sums every 10 "
      "steps.");
  Report report("speed", 35,
                {"case", "ns_per_cell", "bandwidth_pct", "steps", "million_updates", "seconds",
                 "regrid_pct", "plan_pct", "bytes_per_cell", "setup_seconds"});
  plot::BarChart chart{"Whole runs", context.machine, "ns per cell update"};
  std::vector<double> hot_spot_seconds;
  Failures failures;
  for (const Case& run : cases_for(context)) {
    failures.attempt(run.name(), [&] {
      const Outcome outcome = measure_run(context, [&] { return blast_for(run); });
      report.add(row_for(context, run, outcome));
      chart.bars.push_back({run.name(), outcome.ns_per_cell()});
      if (run.what.starts_with(kHotSpot)) hot_spot_seconds.push_back(outcome.seconds);
    });
  }
  report.save(context.directory, plot::draw(chart));
  if (hot_spot_seconds.size() == 2) {
    log::line(fmt::format("On the hot spot, local steps run at {:.3g} times the speed of global.",
                          hot_spot_seconds[0] / hot_spot_seconds[1]));
  }
  failures.raise();
}

}  // namespace dispatch::bench
