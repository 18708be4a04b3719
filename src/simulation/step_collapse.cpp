#include "src/simulation/step_collapse.hpp"

#include <fmt/format.h>

#include <cmath>

#include "physics/driving/settings.hpp"
#include "src/simulation/places.hpp"

namespace dispatch {
namespace {

struct Culprit {
  double speed = 0;
  const char* process = "";
  int cell = 0;
  double density = 0;
};

/// One patch's values of a variable; zeros if the model has none of that name.
std::vector<double> values_of(const std::string& name, const Problem& problem, int patch,
                              Readout& readout) {
  const auto& variables = problem.solver.model->variables;
  const auto found = std::ranges::find(variables, name, &Variable::name);
  return with_real(problem.solver.precision, [&]<class Real>(Real) {
    std::vector<Real> values(problem.domain.cells_per_patch());
    if (found != variables.end()) {
      readout.read_variable(static_cast<int>(found - variables.begin()), patch, 1,
                            std::as_writable_bytes(std::span(values)));
    }
    return std::vector<double>(values.begin(), values.end());
  });
}

Culprit fastest_process(const Problem& problem, int patch, Readout& readout) {
  const auto values = [&](const std::string& name) {
    return values_of(name, problem, patch, readout);
  };
  const auto size_of = [&](const std::string& vector) {
    return [x = values(vector + "_x"), y = values(vector + "_y"),
            z = values(vector + "_z")](int n) { return std::hypot(x[n], y[n], z[n]); };
  };
  const auto flow = size_of("velocity");
  const auto field = size_of("magnetic");
  const std::vector<double> density = values("density");
  const std::vector<double> pressure = values("pressure");
  const auto gamma = problem.solver.parameters.find("gamma");
  Culprit culprit;
  for (int n = 0; n < std::ssize(density); ++n) {
    const auto consider = [&](double speed, const char* process) {
      if (speed > culprit.speed) culprit = {speed, process, n, density[n]};
    };
    consider(flow(n), "the flow");
    consider(field(n) / std::sqrt(density[n]), "Alfven waves");
    if (gamma != problem.solver.parameters.end()) {
      consider(std::sqrt(gamma->second * pressure[n] / density[n]), "sound");
    }
  }
  return culprit;
}

std::string describe_cause(const Problem& problem, const PatchKey& key, double rate,
                           const Culprit& culprit) {
  const Domain& domain = problem.domain;
  const std::string cell =
      describe_cell(domain, key, cube(domain.dimensions, domain.patch).cell(culprit.cell));
  double cells_per_length = 0;
  for (int axis = 0; axis < domain.dimensions; ++axis)
    cells_per_length += 1 / domain.cell_size(axis, key.level);
  // Flow, sound and Alfven speeds together are at most three times the largest of them.
  if (3 * culprit.speed * cells_per_length < rate) {
    return "an inflow, or the equations' own signals, in the patch of " + cell;
  }
  return fmt::format("{}, with a speed of {:.3g} at a density of {:.3g}, in {}", culprit.process,
                     culprit.speed, culprit.density, cell);
}

/// `floored` is the share of the energy that floors have made.
std::string likely_reason(const Problem& problem, double floored) {
  if (floored > 0.1) {
    return fmt::format(
        " Floors have made {:.0f}% of the energy, so the flow is likely to be ill-posed there.",
        100 * floored);
  }
  const auto* driving = problem.find<DrivingSettings>();
  if (driving != nullptr && driving->mach && problem.is_adiabatic()) {
    return " physics.driving.mach heats adiabatic gas ever faster, unless cooling keeps up: give "
           "`power` instead, or make the gas isothermal.";
  }
  return "";
}

}  // namespace

void check_step(const Problem& problem, const Clock& clock, const Fastest& fastest,
                double sudden_rate, double floor_energy, Engine& engine, Readout& readout) {
  if (clock.step == 0) return;
  const auto step_at = [&](double rate) {
    return std::ldexp(problem.cfl / rate, problem.step_depth());
  };
  const double dt = step_at(fastest.rate);
  const double mean = std::min(clock.time / static_cast<double>(clock.step), step_at(sudden_rate));
  const double explained =
      clock.explained_rate > 0 ? step_at(std::max(clock.explained_rate, sudden_rate)) : 0;
  const double least = problem.least_step_share * std::max(mean, explained);
  if (dt >= least) return;
  const double unrefined = step_at(fastest.on_root_grid);
  if (unrefined >= least) return;

  const Finding leaf = fastest_leaf(engine);
  const double floored = floor_energy / readout.totals().energy;
  try {
    throw_for_leaf(leaf, [&](int patch) {
      return Error(Status::numerical_failure,
                   describe_cause(problem, leaf.key, fastest.rate,
                                  fastest_process(problem, patch, readout)));
    });
  } catch (const SharedError& cause) {
    const bool sudden = unrefined < problem.least_step_share * mean;
    throw SavableFailure(
        fmt::format(
            "after step {}, at t = {:.9g}, dt has collapsed to {:.3g}, under time.least_step = {} "
            "of "
            "{}. "
            "It is set by {}.{}",
            clock.step, clock.time, dt, problem.least_step_share,
            sudden ? "its mean so far"
                   : "what it has been, and no refinement, source, inflow or gravity explains that",
            cause.what(), likely_reason(problem, floored)),
        "a lower time.least_step");
  }
}

}  // namespace dispatch
