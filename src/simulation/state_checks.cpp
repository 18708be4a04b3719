#include "src/simulation/state_checks.hpp"

#include <fmt/format.h>

#include <cmath>

#include "physics/kernels/loaded_conditions.hpp"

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
  readout.fit_mesh();
  throw_for_leaf(engine, fastest_leaf(engine), [&](int patch) {
    return error(first_bad_value(*problem.solver.model, engine.solver->layout(), patch, readout),
                 engine.fields.mesh().key(patch));
  });
}

/// The variable whose own formula is unsound in a cell, or failing that the one that went bad.
BadValue blame_formula(const Problem& problem, const PatchKey& key, BadValue bad) {
  const FormulaPoint point = point_in(problem.domain, key, centre_of(bad.cell));
  const std::vector<Variable>& variables = problem.solver.model->variables;
  for (int n = 0; n < static_cast<int>(variables.size()); ++n) {
    if (problem.initial.variables[n].uses(Operation::state)) continue;  // It is from a file.
    const double value = problem.initial.variables[n](point);
    if (!std::isfinite(value) || (variables[n].positive && value <= 0)) return {n, value, bad.cell};
  }
  return {-1 - std::max(bad.variable, 0), bad.value, bad.cell};
}

}  // namespace

std::string describe_cell(const Domain& domain, const PatchKey& key, const Int3& cell) {
  std::vector<std::int64_t> indices;
  std::vector<std::string> coordinates;
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    indices.push_back(key.index[axis] * domain.patch + cell[axis]);
    coordinates.push_back(
        fmt::format("{} = {:.6g}", "xyz"[axis], domain.coordinate(key, axis, cell[axis] + 0.5)));
  }
  return fmt::format("cell ({}) of level {}, at {}", fmt::join(indices, ", "), key.level,
                     fmt::join(coordinates, ", "));
}

int fastest_leaf(const Engine& engine) {
  const Mesh& mesh = engine.fields.mesh();
  const auto found = std::ranges::find(engine.rates, engine.fastest_rate());
  const int leaf = found == engine.rates.end()
                       ? mesh.tree().size()
                       : mesh.leaf(static_cast<int>(found - engine.rates.begin()));
  return ranks::reduced(leaf, ranks::Reduction::min);
}

void throw_for_leaf(const Engine& engine, int leaf, const std::function<Error(int)>& error) {
  const Mesh& mesh = engine.fields.mesh();
  ranks::together([&] {
    if (mesh.owners()[leaf] == ranks::self()) throw error(mesh.patch_of(leaf));
  });
  throw std::logic_error("no rank owns the patch that failed");
}

void check_initial_values(const Problem& problem, Engine& engine, Readout& readout) {
  if (std::isfinite(engine.fastest_rate())) return;
  throw_for_first_bad_cell(
      problem, engine, readout, [&](const BadValue& found, const PatchKey& key) {
        const BadValue bad = blame_formula(problem, key, found);
        const std::string place = describe_cell(problem.domain, key, bad.cell);
        if (bad.variable >= 0) {
          const bool positive = problem.solver.model->variables[bad.variable].positive;
          return Error(Status::bad_input,
                       fmt::format("{} gives {} in {}, but must be {} everywhere.",
                                   problem.initial_sources[bad.variable], bad.value, place,
                                   positive ? "positive and finite" : "finite"));
        }
        return Error(
            Status::bad_input,
            fmt::format(
                "{} is stored as {} in {}. Either the state overflows or is lost to rounding "
                "there (rescale it, or set solver.precision: double), or a field or vector "
                "potential is not finite on that cell's faces and edges, or does not repeat across "
                "a periodic boundary.",
                problem.initial_sources[-1 - bad.variable], bad.value, place));
      });
}

void check_initial_divergence(const Problem& problem, Readout& readout) {
  if (!problem.solver.model->magnetic) return;
  const double tolerance = problem.solver.precision == Precision::float32 ? 1e-5 : 1e-11;
  const double divergence = readout.totals().div_b;
  if (divergence <= tolerance) return;
  throw SharedError(
      Status::bad_input,
      fmt::format("{}: on this mesh the initial field has a divergence, |div B| dx = {:.3g} of the "
                  "largest |B|. Give it as initial.vector_potential, whose curl has none, and see "
                  "that it repeats across periodic boundaries.",
                  problem.initial_sources[problem.solver.model->variables.size() - 3], divergence));
}

void report_failure(const Problem& problem, const Clock& clock, Engine& engine, Readout& readout) {
  throw_for_first_bad_cell(problem, engine, readout, [&](const BadValue& bad, const PatchKey& key) {
    const std::string what =
        bad.variable < 0
            ? "the signal speed overflowed near"
            : fmt::format("{} became {} in", problem.solver.model->variables[bad.variable].name,
                          bad.value);
    return Error(Status::numerical_failure,
                 fmt::format("in step {}, from t = {:.9g}, {} {}. Try a lower solver.cfl, "
                             "solver.precision: double, or a more diffusive solver.",
                             clock.step + 1, clock.time, what,
                             describe_cell(problem.domain, key, bad.cell)));
  });
}

}  // namespace dispatch
