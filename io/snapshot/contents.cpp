#include "io/snapshot/contents.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

namespace dispatch {
namespace {

/// The size in cgs of the unit of a quantity, which is named by its key in the problem file.
double size_in_cgs(const std::optional<Units>& units, std::string_view key) {
  if (!units) return 1;
  const double speed = units->length / units->time;
  const double density = units->mass / std::pow(units->length, 3);
  if (key == "density") return density;
  if (key == "velocity" || key == "sound_speed") return speed;
  if (key == "pressure") return density * speed * speed;
  if (key == "magnetic") return std::sqrt(4 * std::numbers::pi * density) * speed;
  if (key == "diffusivity") return units->length * speed;
  return 1;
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
  for (int axis = 0; units && axis < domain.dimensions; ++axis) {
    domain.lower[axis] *= units->length;
    domain.upper[axis] *= units->length;
  }
  for (auto& [name, value] : parameters) value *= size_in_cgs(units, name);
  const std::vector<Variable> all = problem.solver.shown_variables();
  const std::vector<int>& chosen = problem.output.snapshot_variables;
  for (int number = 0; number < std::ssize(all); ++number) {
    if (!chosen.empty() && std::ranges::count(chosen, number) == 0) continue;
    const bool is_potential = number == std::ssize(problem.solver.variables());
    variables.push_back({all[number], is_potential ? kPotentialVariable : number,
                         is_potential ? std::pow(size_in_cgs(units, "velocity"), 2) : size_in_cgs(units, all[number].key)});
  }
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
