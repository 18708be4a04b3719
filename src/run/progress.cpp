#include "src/run/progress.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/log.hpp"
#include "io/quantities.hpp"

namespace dispatch {
namespace {

constexpr double kTerminalSeconds = 0.25, kLogSeconds = 10;

double fraction_done(const Problem& problem, const Clock& from, const Clock& now) {
  const double of_time = (now.time - from.time) / (problem.end_time - from.time);
  if (!problem.max_steps) return of_time;
  return std::max(of_time,
                  static_cast<double>(now.step - from.step) / (*problem.max_steps - from.step));
}

}  // namespace

std::string problem_text(const Problem& problem) {
  const Domain& domain = problem.domain;
  const int levels = problem.refinement.levels;
  return fmt::format(
      "{}: {} on {} cells{}, in patches of {}, {} precision{}, to time {:g}{}", problem.name,
      problem.solver.model->name,
      fmt::join(std::span(domain.cells).first(domain.dimensions), " x "),
      levels > 0 ? fmt::format(" refined up to level {}", levels) : "", domain.patch,
      problem.solver.precision_word(),
      problem.solver.reconstruction == Reconstruction::parabolic ? ", parabolic" : "",
      problem.end_time, problem.units ? "; all in units of " + problem.units->names : "");
}

void log_remarks(const Problem& problem) {
  for (const std::string& note : problem.notes) log::line(note);
  for (const Warning& warning : problem.warnings) log::doubt(warning.text);
}

Progress::Progress(const Problem& problem, Simulation& simulation, double stepping_seconds)
    : problem_(problem),
      simulation_(simulation),
      first_(simulation.clock()),
      reported_(first_),
      reported_seconds_(stepping_seconds) {}

void Progress::report(double stepping_seconds) {
  const Clock& clock = simulation_.clock();
  const Double3 place = simulation_.limiting_place();
  const double ns_per_update =
      1e9 * (stepping_seconds - reported_seconds_) / (clock.cell_updates - reported_.cell_updates);
  // What matters most comes first, as a narrow terminal cuts the line.
  log::status(fmt::format(
      "{:3.0f}%  {} left  step {}  time {:.6g}  {:.3g} ns/update  dt {:.3g} set at ({:.4g}){}",
      100 * fraction_done(problem_, Clock{}, clock), duration_text(seconds_left()), clock.step,
      clock.time, ns_per_update, clock.dt,
      fmt::join(std::span(place).first(problem_.domain.dimensions), ", "), mesh_text()));
  reported_ = clock;
  reported_seconds_ = stepping_seconds;
  since_report_ = {};
  wait_seconds_ = log::on_terminal() ? kTerminalSeconds : kLogSeconds;
}

std::string Progress::mesh_text() const {
  std::string text;
  if (problem_.refinement.levels > 0) {
    text +=
        fmt::format("  patches per level [{}]", fmt::join(simulation_.patches_per_level(), " "));
  }
  const Clock& clock = simulation_.clock();
  if (problem_.stepping == Stepping::local && clock.step > first_.step) {
    text += fmt::format("  per step class [{}]  updates saved {:.0f}%",
                        fmt::join(simulation_.patches_per_step_class(), " "),
                        100.0 * clock.saved_updates / (clock.saved_updates + clock.cell_updates));
  }
  return text;
}

double Progress::seconds_left() const {
  return since_first_.seconds() * (1 / fraction_done(problem_, first_, simulation_.clock()) - 1);
}

}  // namespace dispatch
