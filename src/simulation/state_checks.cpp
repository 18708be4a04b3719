#include "src/simulation/state_checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "physics/input/samples.hpp"
#include "src/simulation/places.hpp"

namespace dispatch {
namespace {

struct BadValue {
  int variable = -1;  ///< Negative if every value is sound, and the speed of signals overflowed.
  double value = 0;
  Int3 cell{};
};

/// A bad variable spoils those that are derived from it, which come later in the model, except that
/// the field spoils the pressure.
std::vector<int> order_of_blame(const Model& model) {
  std::vector<int> order(model.variables.size());
  for (std::size_t n = 0; n < order.size(); ++n) order[n] = static_cast<int>(n);
  if (model.magnetic) std::rotate(order.begin() + 1, order.end() - 3, order.end());
  return order;
}

BadValue first_bad_value(const Model& model, const Layout& layout, int patch, Readout& readout) {
  return with_real(layout.precision, [&]<class Real>(Real) {
    std::vector<Real> values(layout.cells().count());
    for (const int variable : order_of_blame(model)) {
      readout.read_variable(variable, patch, 1, std::as_writable_bytes(std::span(values)));
      const auto bad = std::ranges::find_if(values, [&](Real value) {
        return !std::isfinite(value) || (model.variables[variable].positive && value <= 0);
      });
      if (bad == values.end()) continue;
      return BadValue{variable, *bad, layout.cells().cell(static_cast<int>(bad - values.begin()))};
    }
    return BadValue{};
  });
}

/// Throws what `error(bad value, key)` makes of the first bad cell, on all ranks.
template <class MakeError>
[[noreturn]] void throw_for_first_bad_cell(const Problem& problem, Engine& engine, Readout& readout,
                                           const MakeError& error) {
  throw_for_leaf(fastest_leaf(engine), [&](int patch) {
    return error(first_bad_value(*problem.solver.model, engine.declared.layout(), patch, readout),
                 engine.fields.mesh().key(patch));
  });
}

/// The variable whose own formula is unsound in a cell, or failing that the one that went bad.
BadValue blame_formula(const Problem& problem, const PatchKey& key, BadValue bad) {
  const FormulaPoint point = point_in(problem.domain, key, centre_of(bad.cell));
  const std::vector<Variable> variables = problem.solver.variables();
  for (int n = 0; n < static_cast<int>(variables.size()); ++n) {
    if (problem.initial.variables[n].uses(Operation::state)) continue;  // It is from a file.
    const double value = problem.initial.variables[n](point);
    if (!std::isfinite(value) || (variables[n].positive && value <= 0)) return {n, value, bad.cell};
  }
  return {-1 - std::max(bad.variable, 0), bad.value, bad.cell};
}

/// What rounding the vector potential leaves in the field where the box repeats, on the finest
/// grid.
double rounding_of_curl(const Problem& problem, const Engine& engine) {
  double largest = 0;
  for (const FormulaPoint& point : input::box_samples(problem.domain)) {
    for (const Formula& component : problem.initial.vector_potential) {
      largest = std::max(largest, std::abs(component(point)));
    }
  }
  const int level = engine.fields.census().finest_level();
  const double inverse_dx =
      std::ldexp(std::ranges::max(engine.fields.table().root_inverse_dx), level);
  constexpr double kLastPlaces = 256;  // The phase of a short wave has lost as many.
  return kLastPlaces * std::numeric_limits<double>::epsilon() * largest * inverse_dx;
}

/// A message if a formula is unsound in one of `cells` of a patch, at one of some times.
std::optional<std::string> fault_of(const CitedFormula& cited, bool positive, const Formula& where,
                                    const Problem& problem, const PatchKey& key, const Box& cells,
                                    const std::array<double, 2>& times) {
  const int intervals = cited.formula.uses(Operation::time) || where.uses(Operation::time) ? 64 : 0;
  for (int n = 0; n <= intervals; ++n) {
    const double time = std::lerp(times[0], times[1], n / std::max(1.0, 1.0 * intervals));
    for (int cell = 0; cell < cells.count(); ++cell) {
      const FormulaPoint point =
          wrapped_point_in(problem.domain, key, centre_of(cells.cell(cell)), time);
      double value = cited.formula(point);
      if (problem.solver.precision == Precision::float32) value = static_cast<float>(value);
      if (where(point) == 0 || (std::isfinite(value) && (!positive || value > 0))) continue;
      return fmt::format("{} gives {} at {} and t = {:.6g}, but must be {}.", cited.source,
                         input::shown(value), input::describe_point(point, problem.domain), time,
                         positive ? "positive and finite" : "finite");
    }
  }
  return std::nullopt;
}

/// The same for all formulas that act on a patch, as far as they do not depend on its gas.
std::optional<std::string> fault_of_formulas(const Problem& problem, const PatchKey& key,
                                             const std::array<double, 2>& times) {
  const Domain& domain = problem.domain;
  const Formula everywhere = constant_formula(1);
  const std::vector<Variable> variables = problem.solver.variables();
  for (int side = 0; side < 2 * domain.dimensions; ++side) {
    const std::vector<CitedFormula>& inflow = problem.inflow_formulas[side];
    const Int3 outwards = moved({}, side / 2, 2 * (side % 2) - 1);
    if (!domain.is_wall(key, side / 2, outwards[side / 2])) continue;
    Box beyond =
        slab(domain.dimensions, domain.patch, direction_of(outwards), problem.solver.halo());
    for (std::size_t n = 0; n < inflow.size(); ++n) {
      const bool positive = n > 0 && variables[n - 1].positive;
      const Formula& where = n > 0 ? inflow[0].formula : everywhere;
      if (auto fault = fault_of(inflow[n], positive, where, problem, key, beyond, times))
        return fault;
    }
  }
  for (const CitedFormula& source : problem.source_formulas) {
    if (source.formula.uses(Operation::state)) continue;
    const Box cells = cube(domain.dimensions, domain.patch);
    if (auto fault = fault_of(source, false, everywhere, problem, key, cells, times)) return fault;
  }
  return std::nullopt;
}

/// Only what this run has not tried already.
std::string advice_after_failure(const Problem& problem) {
  const SolverSettings& solver = problem.solver;
  std::string suspects;
  for (const auto& [formula, source] : problem.source_formulas) {
    if (formula.uses(Operation::state))
      suspects += fmt::format("See that {} is finite for any gas. ", source);
  }
  if (!solver.model->source_terms.empty())
    suspects += "See that the source term keeps the state sound. ";
  std::vector<std::string> remedies;
  if (solver.precision == Precision::float32) remedies.emplace_back("solver.precision: double");
  if (problem.cfl > 0.2) remedies.emplace_back("a lower solver.cfl");
  if (problem.is_adiabatic() && !solver.dual_energy)
    remedies.emplace_back("solver.dual_energy: true");
  if (!solver.riemann.empty() && solver.riemann != "hll")
    remedies.emplace_back("solver.riemann: hll");
  remedies.emplace_back("values nearer to 1");
  return fmt::format("{}{} {}.", suspects, suspects.empty() ? "Try" : "Otherwise try",
                     fmt::join(remedies, ", or "));
}

}  // namespace

void check_initial_values(const Problem& problem, Engine& engine, Readout& readout) {
  if (std::isfinite(engine.fastest_rate())) return;
  throw_for_first_bad_cell(
      problem, engine, readout, [&](const BadValue& found, const PatchKey& key) {
        if (found.variable < 0) {
          if (const auto fault = fault_of_formulas(problem, key, {0, 0}))
            return Error(Status::bad_input, *fault);
        }
        const BadValue bad = blame_formula(problem, key, found);
        const std::string place = describe_cell(problem.domain, key, bad.cell);
        if (bad.variable >= 0) {
          const bool positive = problem.solver.variables()[bad.variable].positive;
          return Error(Status::bad_input,
                       fmt::format("{} gives {} in {}, but must be {} everywhere.",
                                   problem.initial_sources[bad.variable], input::shown(bad.value),
                                   place, positive ? "positive and finite" : "finite"));
        }
        return Error(
            Status::bad_input,
            fmt::format(
                "{} is stored as {} in {}. Either the state overflows or is lost to rounding "
                "there (rescale it, or set solver.precision: double), or a field or vector "
                "potential is not finite on that cell's faces and edges, or does not repeat across "
                "a periodic boundary.",
                problem.initial_sources[-1 - bad.variable], input::shown(bad.value), place));
      });
}

void check_initial_divergence(const Problem& problem, const Engine& engine, Readout& readout,
                              Precision given_in) {
  if (!problem.solver.model->magnetic) return;
  const double divergence = readout.totals().div_b;
  const double tolerance = given_in == Precision::float32 ? 1e-5 : 1e-11;
  if (divergence <= tolerance) return;
  if (divergence <= tolerance + rounding_of_curl(problem, engine) / readout.largest_field()) return;
  const std::size_t first = problem.solver.model->variables.size() - 3;
  const bool from_potential =
      !problem.initial_file &&
      std::ranges::all_of(std::span(problem.initial.variables).subspan(first, 3),
                          &Formula::is_constant);
  throw SharedError(
      Status::bad_input,
      fmt::format("{}: on this mesh the initial field has a divergence, |div B| dx = {:.3g} of the "
                  "largest |B|. {}",
                  problem.initial_sources[first], divergence,
                  from_potential
                      ? "A curl has none, so see that the field of initial.vector_potential "
                        "repeats across periodic boundaries."
                      : "Give it as initial.vector_potential, whose curl has none, and see "
                        "that it repeats across periodic boundaries."));
}

void check_initial_fractions(const Problem& problem, Engine& engine) {
  const Layout layout = engine.declared.layout();
  if (layout.fractions == 0) return;
  Formula sum;
  for (unsigned rest = layout.fractions; rest != 0; rest &= rest - 1) {
    sum = combine(Operation::add, sum, state_variable(lowest_bit(rest)));
  }
  const Formula misfit =
      combine(Operation::abs,
              combine(Operation::subtract, combine(Operation::divide, sum, state_variable(0)),
                      constant_formula(1)));
  const auto place =
      find_cell(engine, combine(Operation::greater, misfit, constant_formula(kFractionsTolerance)));
  if (!place) return;
  throw SharedError(
      Status::bad_input,
      fmt::format("{} and the others of physics.fractions do not sum to 1 in {}. Give "
                  "the last as 1 less the rest.",
                  problem.initial_sources[lowest_bit(layout.fractions)], *place));
}

void check_scalars(const Problem& problem, const Clock& clock, const Totals& totals,
                   Engine& engine) {
  for (int n = 0; n < std::ssize(problem.solver.scalars); ++n) {
    if (std::isfinite(totals.sums[n].value)) continue;
    const Formula scalar = state_variable(engine.declared.layout().scalars.first + n);
    const auto place = find_cell(engine, combine(Operation::subtract, scalar, scalar));
    throw SharedError(
        Status::numerical_failure,
        fmt::format("by step {}, at t = {:.9g}, the scalar {} has overflowed in {}. Give "
                    "it values nearer to 1.",
                    clock.step, clock.time, problem.solver.scalars[n], place.value_or("its sum")));
  }
}

void report_failure(const Problem& problem, const Clock& clock, double until, Engine& engine,
                    Readout& readout) {
  throw_for_first_bad_cell(problem, engine, readout, [&](const BadValue& bad, const PatchKey& key) {
    if (const auto fault = fault_of_formulas(problem, key, {clock.time, until})) {
      return Error(Status::bad_input, *fault);
    }
    const std::string what =
        bad.variable < 0
            ? "the signal speed overflowed near"
            : fmt::format("{} became {} in", problem.solver.model->variables[bad.variable].name,
                          input::shown(bad.value));
    return Error(
        Status::numerical_failure,
        fmt::format("in step {}, from t = {:.9g}, {} {}. {}", clock.step + 1, clock.time, what,
                    describe_cell(problem.domain, key, bad.cell), advice_after_failure(problem)));
  });
}

}  // namespace dispatch
