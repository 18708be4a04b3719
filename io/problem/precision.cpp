// Whether single precision is enough. A change of under half a unit in the last place is dropped,
// so a slow one is lost whole, however many steps it has.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "io/problem/sections.hpp"
#include "physics/input/samples.hpp"

namespace dispatch::input {
namespace {

using Reason = std::optional<std::string>;

constexpr double kLastPlace = std::numeric_limits<float>::epsilon();

/// The initial state at some points, and the steps that it suggests.
class Survey {
 public:
  explicit Survey(const Problem& problem) : problem_(problem), domain_(problem.domain) {
    if (problem.initial_file || !problem.solver.model->has(Capability::known_variables)) return;
    points_ = box_samples(domain_);
    for (FormulaPoint& point : points_) {
      for (std::size_t n = 0; n < problem.initial.variables.size(); ++n) {
        point.state[n] = problem.initial.variables[n](point);
      }
    }
  }

  Reason deep_mesh() const {
    constexpr int kMostHalvings = 4;  // One more errs by 1% in a wave of amplitude 1e-3.
    if (halvings() <= kMostHalvings) return {};
    return fmt::format("with {} levels, root patches take 2^-{} of their stable step",
                       problem_.refinement.levels, halvings());
  }

  /// Only where nothing but the initial state makes the gas change, and the samples miss none of
  /// it.
  Reason faint_structure(double courant) const {
    if (points_.empty() || !evolves_freely()) return {};
    const double speed = is_gas() ? mean([&](const auto& at) { return signal_speed(at); }) : 0;
    double contrast = 0;
    bool only_drifts = problem_.is_adiabatic();
    const std::vector<Variable>& variables = problem_.solver.model->variables;
    for (std::size_t n = 0; n < variables.size(); ++n) {
      const auto [size, range] = size_and_range(n);
      if (!(range > 0)) continue;
      contrast = std::max(contrast, range / (variables[n].key == "velocity" ? speed : size));
      only_drifts &= variables[n].key == "density";
    }
    // A pattern in the density alone moves with the gas, however fast sound is.
    const double share = only_drifts ? std::sqrt(size_squared(points_[0], 1)) / speed : 1;
    // In a step, a wave as long as the box moves by this phase, or decays by half of its square.
    const double phase =
        2 * std::numbers::pi / static_cast<double>(std::ranges::max(domain_.cells));
    const double change = contrast / 2 * share * courant * (is_gas() ? phase : phase * phase / 2);
    if (!(contrast > kRoundingOfFormulas && change > 0 && change < 4 * kLastPlace)) return {};
    return fmt::format(
        "the initial state varies by {:.2g} of its size, so a step changes it by "
        "about {:.2g}",
        contrast, change);
  }

  /// Of the root grid's substeps.
  double root_courant() const {
    if (points_.empty()) return 0;
    return is_gas() ? root_step() * rate() : std::ldexp(problem_.cfl, -halvings());
  }

  Reason lost_internal_energy() const {
    if (!problem_.solver.dual_energy || points_.empty()) return {};
    const double fall = energy_of_fall();
    for (const FormulaPoint& at : points_) {
      const double share = internal_energy(at) / (total_energy(at) + at.state[0] * fall);
      if (share > 0 && share < kLeastHeatInSingle) {
        return fmt::format("heat is {:.2g} of the energy at {}{}", share, place(at),
                           fall > 0 ? ", once the gas has fallen" : "");
      }
    }
    return {};
  }

  Reason slow_heating(const PackageSettings& source) const {
    if (points_.empty() || !problem_.is_adiabatic() || !source.power_density(points_[0])) return {};
    return slow_change(source.name(), "energy", [&](const FormulaPoint& at) {
      return Change{source.power_density(at).value_or(0), total_energy(at), internal_energy(at)};
    });
  }
  Reason slow_feeding(const PackageSettings& source) const {
    if (points_.empty() || !is_gas()) return {};
    return slow_change(source.name(), "density", [&](const FormulaPoint& at) {
      return Change{source.mass_rate(at), at.state[0], at.state[0]};
    });
  }

  /// Where it would smooth a wave as long as the box notably, by less than rounding in each step.
  Reason slow_diffusion(const PackageSettings& package) const {
    const std::vector<Variable> variables = problem_.solver.variables();
    const double wavenumber = 2 * std::numbers::pi / longest_side();
    for (int n = 0; n < std::ssize(variables) && !points_.empty() && is_gas(); ++n) {
      const auto [size, range] = size_and_range(n);
      const double decay = wavenumber * wavenumber *
                           mean([&](const auto& at) { return package.diffusivity(at, n); });
      const double dt = root_step(), change = range / 2 * decay * dt / size;
      const double error = std::min(change, kLastPlace / 2) * problem_.end_time / dt;
      if (!(range > kRoundingOfFormulas * size && change < 2 * kLastPlace &&
            error > 2e-3 * range / size))
        continue;
      return fmt::format("diffusion changes {} by about {:.2g} of its size in a step",
                         variables[n].name, change);
    }
    return {};
  }

 private:
  static constexpr double kRoundingOfFormulas = 1e-13;
  static constexpr int kPressure = 4;

  struct Change {
    double rate, stored;
    double scale;  ///< Against which an error counts.
  };

  /// Where rounding makes a notable error of it in a tenth of the box.
  Reason slow_change(const std::string& cause, const char* variable,
                     const std::function<Change(const FormulaPoint&)>& change_at) const {
    const double dt = root_step();
    const auto is_lost = [&](const FormulaPoint& at) {
      const auto [rate, stored, scale] = change_at(at);
      const double change = std::abs(rate) * dt, last_place = kLastPlace * stored;
      const double error = std::min(change, last_place / 2) * problem_.end_time / dt;
      return change < 8 * last_place && error > 2e-3 * scale;
    };
    if (mean(is_lost) < 0.1) return {};
    const FormulaPoint& at = *std::ranges::find_if(points_, is_lost);
    const Change change = change_at(at);
    return fmt::format("under {}, the {} at {} changes by {:.2g} of itself in a step", cause,
                       variable, place(at), std::abs(change.rate) * dt / change.stored);
  }

  /// Of a variable.
  std::pair<double, double> size_and_range(std::size_t n) const {
    const auto [least, most] =
        std::ranges::minmax(points_, {}, [&](const FormulaPoint& at) { return at.state[n]; });
    return {std::max(std::abs(least.state[n]), std::abs(most.state[n])),
            most.state[n] - least.state[n]};
  }
  double longest_side() const {
    double longest = 0;
    for (int axis = 0; axis < domain_.dimensions; ++axis)
      longest = std::max(longest, domain_.upper[axis] - domain_.lower[axis]);
    return longest;
  }

  bool is_gas() const { return problem_.solver.model->has(Capability::gas); }

  /// Of the root grid's stable step, in its substeps.
  int halvings() const {
    const int order = problem_.solver.model->riemann_solvers.empty() ? 2 : 1;
    return std::max(0, order * problem_.refinement.levels - problem_.step_depth());
  }

  /// A typical Courant number per unit time, of a gas on the root grid.
  double rate() const {
    double cells_per_length = 0;
    for (int axis = 0; axis < domain_.dimensions; ++axis)
      cells_per_length += 1 / domain_.cell_size(axis, 0);
    return cells_per_length * mean([&](const auto& at) { return signal_speed(at); });
  }
  double root_step() const {
    return std::min(problem_.max_dt, std::ldexp(problem_.cfl / rate(), -halvings()));
  }

  double acceleration(const FormulaPoint& at, int axis) const {
    double sum = 0;
    for (const auto& package : problem_.packages) sum += package->acceleration(at)[axis];
    return sum;
  }

  /// Per unit mass, what the mean acceleration gives in a fall across the box, or where that
  /// repeats, until the end.
  double energy_of_fall() const {
    double energy = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double pull = std::abs(mean([&](const auto& at) { return acceleration(at, axis); }));
      const double free = std::pow(pull * problem_.end_time, 2) / 2;
      const bool repeats = domain_.boundary[axis][0] == Boundary::periodic;
      energy += repeats ? free : std::min(free, pull * (domain_.upper[axis] - domain_.lower[axis]));
    }
    return energy;
  }

  bool evolves_freely() const {
    const auto is_smooth = [](const Formula& formula) {
      return std::ranges::none_of(formula.code, [](const Instruction& instruction) {
        const Operation operation = instruction.operation;
        return operation >= Operation::less || operation == Operation::floor ||
               operation == Operation::sign || operation == Operation::table;
      });
    };
    return std::ranges::none_of(problem_.packages, &PackageSettings::acts_on_gas) &&
           problem_.solver.model->source_terms.empty() &&
           std::ranges::all_of(problem_.inflow_formulas, &std::vector<CitedFormula>::empty) &&
           std::ranges::all_of(problem_.initial.vector_potential, &Formula::is_constant) &&
           std::ranges::all_of(problem_.initial.variables, is_smooth);
  }

  template <class Value>
  double mean(const Value& value) const {
    double sum = 0;
    for (const FormulaPoint& at : points_) sum += value(at);
    return sum / static_cast<double>(points_.size());
  }

  static double size_squared(const FormulaPoint& at, std::size_t first) {
    return std::pow(std::hypot(at.state[first], at.state[first + 1], at.state[first + 2]), 2);
  }
  double field_squared(const FormulaPoint& at) const {
    const Model& model = *problem_.solver.model;
    return model.magnetic ? size_squared(at, model.variables.size() - 3) : 0;
  }
  double internal_energy(const FormulaPoint& at) const {
    return at.state[kPressure] / (problem_.solver.parameters.at("gamma") - 1);
  }
  double total_energy(const FormulaPoint& at) const {
    return internal_energy(at) + (at.state[0] * size_squared(at, 1) + field_squared(at)) / 2;
  }
  double signal_speed(const FormulaPoint& at) const {
    const auto& parameters = problem_.solver.parameters;
    const double sound_squared = problem_.is_adiabatic()
                                     ? parameters.at("gamma") * at.state[kPressure] / at.state[0]
                                     : std::pow(parameters.at("sound_speed"), 2);
    return std::sqrt(size_squared(at, 1)) +
           std::sqrt(sound_squared + field_squared(at) / at.state[0]);
  }
  std::string place(const FormulaPoint& at) const { return describe_point(at, domain_); }

  const Problem& problem_;
  const Domain& domain_;
  std::vector<FormulaPoint> points_;
};

/// What fluxes can tell apart does not depend on the step.
Reason why_fluxes_need_double(const Survey& survey, const Problem& problem) {
  const Reason reason = survey.faint_structure(problem.cfl);
  return reason ? reason : survey.lost_internal_energy();
}

Reason why_updates_need_double(const Survey& survey, const Problem& problem) {
  if (Reason reason = survey.faint_structure(survey.root_courant())) return reason;
  // Of several slow sources, the one that acts last is named.
  for (auto package = problem.packages.rbegin(); package != problem.packages.rend(); ++package) {
    if (Reason reason = survey.slow_heating(**package)) return reason;
    if (Reason reason = survey.slow_feeding(**package)) return reason;
    if (Reason reason = survey.slow_diffusion(**package)) return reason;
  }
  return {};
}

}  // namespace

void choose_precision(const Section& solver, Problem& problem) {
  SolverSettings& settings = problem.solver;
  if (settings.precision == Precision::float64 && !settings.mixed) return;
  const Survey survey(problem);
  const Reason in_fluxes = why_fluxes_need_double(survey, problem);
  const Reason deep = settings.mixed ? Reason{} : survey.deep_mesh();
  const Reason in_updates = settings.mixed ? Reason{} : why_updates_need_double(survey, problem);
  const Reason reason = in_fluxes ? in_fluxes : deep ? deep : in_updates;
  if (!reason) return;

  const bool mixed_will_do = deep && !in_fluxes && settings.model->has(Capability::gas);
  const char* enough = mixed_will_do ? "mixed" : "double";
  Node& node = *solver.find("precision");
  const std::string loss = fmt::format("{}, and single precision drops changes of under {:.0e}",
                                       *reason, kLastPlace / 2);
  if (problem.precision_is_given) {
    problem.warnings.push_back(
        {"precision", fmt::format("{} cannot hold the change in a step: {}. Start the run with "
                                  "solver.precision: {}.",
                                  introduce(node), loss, enough)});
    return;
  }
  settings.precision = Precision::float64;
  settings.mixed = mixed_will_do;
  node.text = enough;
  problem.notes.push_back(fmt::format("chose {} precision: {}", enough, loss));
}

}  // namespace dispatch::input
