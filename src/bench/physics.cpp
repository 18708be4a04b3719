// What each piece of physics adds to the plain step, and what whole jobs cost.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cmath>
#include <map>
#include <numeric>

#include "io/files/file.hpp"
#include "io/log.hpp"
#include "patches/platform/ranks.hpp"
#include "physics/formula/spelling.hpp"
#include "src/bench/embedded_inputs.hpp"
#include "src/bench/report.hpp"
#include "src/bench/whole_run.hpp"
#include "src/bench/workload.hpp"

namespace dispatch::bench {
namespace {

constexpr int kFullCells = 384;  ///< From this `--cells` on, the jobs run as their files say.
constexpr int kFeatureSteps = 40;
constexpr const char *kAllFeatures = "features", *kAllJobs = "jobs";

using Words = std::vector<std::string>;

/// A row that adds something to the smooth flow. The plain step has the name of its equations.
struct Feature {
  std::string name, equations;
  Words overrides = {};
  std::string plain = equations;  ///< The row that it is compared with.
};

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// They are spread evenly, and take no gas.
std::string hundred_sinks() {
  constexpr Double3 kStrides{0.8191725134, 0.6710436067, 0.5497004779};
  Words sinks;
  for (int n = 1; n <= 100; ++n) {
    const auto place = [&](int axis) { return std::fmod(n * kStrides[axis], 1) - 0.5; };
    sinks.push_back(
        fmt::format("{{mass: 1e-3, position: [{}, {}, {}]}}", place(0), place(1), place(2)));
  }
  return fmt::format("physics.sinks={{initial: [{}]}}", fmt::join(sinks, ", "));
}

/// A root grid of a third of `cells`, with two levels that follow the flow, or ten that stay around
/// an isothermal sphere.
Words refined_mesh(int cells, bool deep) {
  const unsigned root = std::bit_floor(static_cast<unsigned>(std::max(cells / 3, kPatch)));
  const Words mesh{fmt::format("mesh.cells=[{0}, {0}, {0}]", root)};
  if (!deep) {
    return mesh + Words{"time.max_steps=6",
                        "refinement={levels: 2, criteria: [{value: density - 0.5*r, refine_above: "
                        "1.15, coarsen_below: 1.1}]}"};
  }
  Words regions;
  for (int level = 1; level <= 10; ++level) {
    regions.push_back(
        fmt::format("{{lower: [-{0}, -{0}, -{0}], upper: [{0}, {0}, {0}], level: {1}}}",
                    std::ldexp(0.5, -level), level));
  }
  return mesh +
         Words{"time.max_steps=20", "initial.density=1/(r^2 + 1e-8)",
               "initial.pressure=0.5/(r^2 + 1e-8)",
               fmt::format("refinement={{levels: 10, regions: [{}]}}", fmt::join(regions, ", "))};
}

std::vector<Feature> gravity_features(int cells) {
  const std::string gravity = "physics.self_gravity={G: 0.1}";
  const Words adaptive = refined_mesh(cells, false), deep = refined_mesh(cells, true);
  return {{"self_gravity", "hydro", {gravity}},
          {"isolated", "hydro", {gravity, "physics.self_gravity.boundary=isolated"}},
          {"sinks", "hydro", {gravity, hundred_sinks()}},
          {"mhd_self_gravity", "mhd", {gravity}},
          {"adaptive", "hydro", adaptive, "adaptive"},
          {"adaptive_gravity", "hydro", adaptive + Words{gravity}, "adaptive"},
          {"mhd_adaptive", "mhd", adaptive, "mhd_adaptive"},
          {"mhd_adaptive_gravity", "mhd", adaptive + Words{gravity}, "mhd_adaptive"},
          {"ten_levels", "hydro", deep, "ten_levels"},
          {"ten_levels_gravity", "hydro", deep + Words{gravity}, "ten_levels"}};
}

std::vector<Feature> features(int cells = kFullCells) {
  const std::string inflow =
      "mesh.boundary.x=[{density: 1, pressure: 1, velocity: [0.5, 0, 0]}, outflow]";
  const std::string well =
      "physics.gravity=[-0.1*x/(r^2+0.01)^1.5, -0.1*y/(r^2+0.01)^1.5, -0.1*z/(r^2+0.01)^1.5]";
  const std::string scalar = "physics.scalars=[a]", dye = "initial.a=0.5 + 0.4*sin(k*x)";
  const std::string dual_energy = "solver.dual_energy=true";
  const std::string cooling = "physics.cooling={rate: 0.3*sqrt(temperature), floor: 0.01}";
  const std::string heating = "physics.cooling.heating=0.3*exp(-abs(z))";
  const Words all{inflow, well, scalar, dye, dual_energy, cooling, heating};
  const std::string viscosity = "physics.viscosity=1e-4";
  const std::string conduction = "physics.conduction={conductivity: 2e-4}";
  // At the flow's step, conduction would need that many explicit ones.
  const auto stiff = [&](double steps) {
    constexpr double kStepsOfUnitConductivity = 0.7;  // For each cell across the box.
    return fmt::format("physics.conduction={{conductivity: {}}}",
                       steps / (kStepsOfUnitConductivity * cells));
  };
  std::vector<Feature> rows{
      {"hydro", "hydro"},
      {"inflow", "hydro", {inflow}},
      {"gravity", "hydro", {"physics.gravity=[0, 0, -0.1]"}},
      {"gravity_formula", "hydro", {well}},
      {"scalar", "hydro", {scalar, dye}},
      {"four_scalars",
       "hydro",
       {"physics.scalars=[a, b, c, d]", dye, "initial.b=0.5 + 0.4*sin(k*y)",
        "initial.c=0.5 + 0.4*sin(k*z)", "initial.d=0.5 + 0.4*cos(k*(x + y))"}},
      {"dual_energy", "hydro", {dual_energy}},
      {"cooling", "hydro", {cooling}},
      {"cooling_heating", "hydro", {cooling, heating}},
      {"driving", "hydro", {"physics.driving={band: [1, 3], correlation_time: 0.5, power: 0.1}"}},
      {"history_sums",
       "hydro",
       {"output.history={steps: 1, sums: {dense_mass: density*(density > 1.1), "
        "log_density: log(density), speed_squared: velocity_x^2 + velocity_y^2 + velocity_z^2}}"}},
      {"eight_sums",
       "hydro",
       {"output.history={steps: 1, sums: {a: density*(density > 1.1), b: density^2, c: pressure, "
        "d: density*x, "
        "e: density*y, f: density*(x*velocity_y - y*velocity_x), g: density*velocity_z^2, h: "
        "pressure/density}}"}},
      {"hydro_all", "hydro", all},
      {"source",
       "hydro",
       {"physics.sources=[{name: wind, where: r < 0.02 + dx, total_rates: {mass: 1e-4, energy: "
        "1e-3}}]"}},
      {"diffusion", "hydro", {viscosity, conduction}},
      {"conduction_1", "hydro", {stiff(1)}},
      {"conduction_100", "hydro", {stiff(100)}},
      {"rotation", "hydro", {"physics.frame={rotation: [0, 0, 0.1], centrifugal: false}"}},
      {"parabolic", "hydro", {"solver.reconstruction=parabolic"}},
      {"mixed", "hydro", {"solver.precision=mixed"}},
      {"mhd", "mhd"},
      {"mhd_parabolic", "mhd", {"solver.reconstruction=parabolic"}},
      {"mhd_mixed", "mhd", {"solver.precision=mixed"}},
      {"mhd_diffusion", "mhd", {viscosity, conduction, "physics.resistivity=1e-4"}},
      {"mhd_all", "mhd", all}};
  std::ranges::copy(gravity_features(cells), std::back_inserter(rows));
  return rows;
}

Words job_names() {
  Words names;
  for (const EmbeddedInput& input : embedded_inputs()) {
    const std::filesystem::path path = input.path;
    if (path.parent_path() == "jobs") names.push_back(path.stem());
  }
  return names;
}

class PhysicsStudy {
 public:
  explicit PhysicsStudy(const Context& context)
      : context_(context),
        cells_(context.cells_or(kFullCells, 64)),
        inputs_(context.directory / "physics_inputs"),
        report_("physics", 21,
                {"case", "ns_per_cell", "over_plain", "seconds", "steps", "million_updates",
                 "history_rows", "history_pct", "regrid_pct", "bytes_per_cell", "setup_seconds"}),
        chart_{"Physics", context.machine, "ns per cell update"} {}

  void measure_features() {
    const std::vector<Feature> all = features(cells_);
    for (const Feature& feature : all) {
      // A ratio needs the plain step too.
      const auto needs_it = [&](const Feature& one) {
        return is_chosen(one.name, kAllFeatures) &&
               (one.name == feature.name || one.plain == feature.name);
      };
      if (std::ranges::none_of(all, needs_it) || !solves(feature.equations)) continue;
      failures_.attempt(feature.name, [&] { measure_feature(feature); });
    }
  }

  void measure_jobs() {
    Words names = job_names();
    std::erase_if(names, [&](const std::string& name) { return !is_chosen(name, kAllJobs); });
    if (!names.empty()) unpack_inputs();
    for (const std::string& name : names) failures_.attempt(name, [&] { measure_job(name); });
  }

  void conclude() const {
    if (!chart_.bars.empty()) report_.save(context_.directory, plot::draw(chart_));
    if (job_logarithms_.size() > 1) {
      const double sum = std::reduce(job_logarithms_.begin(), job_logarithms_.end());
      log::line(fmt::format("The geometric mean of {} jobs is {:.4g} ns per cell update.",
                            job_logarithms_.size(),
                            std::exp(sum / static_cast<double>(job_logarithms_.size()))));
    }
    failures_.raise();
    if (!chart_.bars.empty()) return;
    throw SharedError(Status::bad_input, "--equations leaves none of the rows that --rows names.");
  }

 private:
  bool is_chosen(const std::string& name, const char* group) const {
    const Words& rows = context_.rows;
    return rows.empty() || std::ranges::count(rows, name) + std::ranges::count(rows, group) > 0;
  }
  bool solves(const std::string& equations) const {
    return context_.equations.value_or(equations) == equations;
  }
  std::string precision() const { return context_.precision.value_or("single"); }

  /// On a small mesh, no row makes many more updates than the plain one.
  RunChoices choices() const {
    RunChoices all{.inspects = true};
    if (cells_ < kFullCells)
      all.enough_updates = std::int64_t{kFeatureSteps} * cells_ * cells_ * cells_;
    return all;
  }

  void measure_feature(const Feature& feature) {
    Words overrides{"mesh.lower=[-0.5, -0.5, -0.5]", "mesh.upper=[0.5, 0.5, 0.5]",
                    fmt::format("time={{end: 1000, max_steps: {}}}", kFeatureSteps)};
    overrides.insert(overrides.end(), feature.overrides.begin(), feature.overrides.end());
    const Flow flow{feature.equations, precision(), cells_};
    const Outcome outcome = measure_run(
        context_, [&] { return problem_for(flow, overrides); }, choices());
    if (feature.name == feature.plain) plain_ns_[feature.name] = outcome.ns_per_cell();
    std::optional<double> ratio;
    if (plain_ns_.contains(feature.plain)) {
      ratio = outcome.ns_per_cell() / plain_ns_[feature.plain];
    }
    add_row(feature.name, outcome, ratio);
  }

  /// As files, so that a job finds its table, and the user can run it.
  void unpack_inputs() const {
    on_first_rank([&] {
      for (const auto& [path, text] : embedded_inputs()) {
        std::filesystem::create_directories((inputs_ / path).parent_path());
        replace_text(inputs_ / path, std::string(text));
      }
    });
  }

  Problem read_job(const std::string& name, const Words& overrides) const {
    Problem problem;
    ranks::together(
        [&] { problem = read_problem(inputs_ / "jobs" / (name + ".yaml"), overrides); });
    return problem;
  }

  std::string smaller_mesh(const Domain& full) const {
    std::vector<int> counts(full.dimensions);
    for (int axis = 0; axis < full.dimensions; ++axis) {
      const auto share = static_cast<int>(full.cells[axis] * cells_ / kFullCells);
      counts[axis] = nearest_multiple(share, full.patch);
    }
    return fmt::format("mesh.cells=[{}]", fmt::join(counts, ", "));
  }

  void measure_job(const std::string& name) {
    Words overrides{"solver.precision=" + precision()};
    const Problem full = read_job(name, overrides);
    if (!solves(full.solver.model->name)) return;
    if (cells_ < kFullCells) overrides.push_back(smaller_mesh(full.domain));
    const Outcome outcome = measure_run(
        context_, [&] { return read_job(name, overrides); }, choices());
    job_logarithms_.push_back(std::log(outcome.ns_per_cell()));
    add_row(name, outcome, {});
  }

  void add_row(const std::string& name, const Outcome& outcome, std::optional<double> ratio) {
    report_.add({name, outcome.ns_per_cell(), ratio, outcome.seconds, outcome.steps,
                 1e-6 * outcome.updates, outcome.history_rows,
                 100 * outcome.history_seconds / outcome.seconds,
                 100 * outcome.regrid_seconds / outcome.seconds, outcome.bytes_per_cell,
                 outcome.setup_seconds});
    chart_.bars.push_back({name, outcome.ns_per_cell()});
  }

  const Context& context_;
  int cells_;
  std::filesystem::path inputs_;
  Report report_;
  plot::BarChart chart_;
  Failures failures_;
  std::map<std::string, double> plain_ns_;  ///< By row.
  std::vector<double> job_logarithms_;      ///< Of their ns per cell update.
};

}  // namespace

void require_physics_rows(const std::vector<std::string>& rows) {
  Words known{kAllFeatures, kAllJobs};
  for (const Feature& feature : features()) known.push_back(feature.name);
  for (const std::string& name : job_names()) known.push_back(name);
  for (const std::string& row : rows) {
    if (std::ranges::count(known, row) > 0) continue;
    throw SharedError(Status::bad_input,
                      fmt::format("there is no row '{}'. {}", row, suggest(row, known)));
  }
}

void physics_study(const Context& context) {
  const int cells = context.cells_or(kFullCells, 64);
  log::line(fmt::format(
      "Each case is one whole run, without warm-up or files. A feature takes {} steps of a smooth "
      "flow on {}^3 cells. {}",
      kFeatureSteps, cells,
      cells < kFullCells ? "The jobs have fewer cells than in their files, and end early."
                         : "The jobs run as their files say."));
  PhysicsStudy study(context);
  study.measure_features();
  study.measure_jobs();
  study.conclude();
}

}  // namespace dispatch::bench
