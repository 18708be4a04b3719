#include "io/snapshot/contents.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

namespace dispatch {
namespace {

/// In cgs, unless that would leave the range of single precision.
void set_unit(StoredVariable& variable, const std::optional<Units>& units, Precision precision) {
  constexpr double kLargestInSingle = 1e33;
  if (!units) return;
  const Conversion cgs = units->to_cgs(variable.dimension);
  const bool fits = !variable.formula || precision == Precision::float64 ||
                    std::max(cgs.factor, 1 / cgs.factor) < kLargestInSingle;
  if (fits) variable.factor = cgs.factor;
  variable.unit = (fits ? Conversion{cgs.unit} : cgs).for_unyt();
}

template <class From, class To>
std::span<std::byte> rescaled(std::span<std::byte> values, double factor) {
  const std::size_t count = values.size() / sizeof(From);
  for (std::size_t n = 0; n < count; ++n) {
    From value = 0;
    std::memcpy(&value, &values[n * sizeof(From)], sizeof(From));
    const auto stored = static_cast<To>(factor * value);
    std::memcpy(&values[n * sizeof(To)], &stored, sizeof(To));
  }
  return values.first(count * sizeof(To));
}

}  // namespace

SnapshotContents::SnapshotContents(const Problem& problem)
    : units(problem.units),
      domain(problem.domain),
      parameters(problem.solver.parameters),
      time_factor(units.value_or(Units{}).time),
      run_precision(problem.solver.precision),
      precision(problem.output.single_snapshots ? Precision::float32 : run_precision) {
  // An unused axis is one of the run's units deep, as it is for the history.
  for (int axis = 0; units && axis < 3; ++axis) {
    domain.lower[axis] *= units->length;
    domain.upper[axis] *= units->length;
  }
  for (const Parameter& parameter : problem.solver.model->parameters) {
    if (units && parameter.dimension)
      parameters.at(parameter.name) *= units->to_cgs(*parameter.dimension).factor;
  }
  if (units && problem.gas_constant) {
    molecular_weight = kBoltzmannErgsPerKelvin / kProtonGrams /
                       (*problem.gas_constant * std::pow(units->length / units->time, 2));
  }
  const std::vector<Variable> all = problem.solver.shown_variables();
  for (int number = 0; number < std::ssize(all); ++number) {
    if (std::ranges::count(problem.output.snapshot_variables, number) == 0) continue;
    const bool is_potential = number == std::ssize(problem.solver.variables());
    variables.push_back({all[number], is_potential ? kPotentialVariable : number});
  }
  for (const auto& [name, value, dimension] : problem.output.snapshot_formulas) {
    variables.push_back(
        {{name, name, -1, dataset_of(name), name, false, false, dimension}, 0, 1, value});
  }
  for (StoredVariable& variable : variables) set_unit(variable, units, precision);
}

std::span<std::byte> SnapshotContents::convert(const StoredVariable& variable,
                                               std::span<std::byte> values) const {
  if (precision != run_precision) return rescaled<double, float>(values, variable.factor);
  if (variable.factor == 1) return values;
  return with_real(precision, [&]<class Real>(Real /*sample*/) {
    return rescaled<Real, Real>(values, variable.factor);
  });
}

}  // namespace dispatch
