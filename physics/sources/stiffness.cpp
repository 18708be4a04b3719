#include "physics/sources/stiffness.hpp"

#include "physics/formula/derivative.hpp"

namespace dispatch {
namespace {

/// The rates of mass, momentum and energy have the places of density, velocity and pressure.
constexpr int kRates = source_term::kEnergy + 1;
using Jacobian = std::array<std::array<Formula, kRates>, kRates>;

std::optional<Jacobian> jacobian_of(const Source& source, double gamma) {
  Jacobian jacobian;
  for (int row = 0; row < kRates; ++row) {
    const Formula to_primitive =
        row == source_term::kMass ? constant_formula(1)
        : row == source_term::kEnergy
            ? constant_formula(gamma - 1)
            : combine(Operation::divide, constant_formula(1), state_variable(0));
    const Formula& rate = source.terms[row].formula;
    for (int column = 0; column < kRates; ++column) {
      if (!rate.uses_state(column)) continue;
      const std::optional<Formula> slope = derivative_by_state(rate, column);
      if (!slope) return {};
      if (*slope != Formula{})
        jacobian[row][column] = combine(Operation::multiply, *slope, to_primitive);
    }
  }
  return jacobian;
}

}  // namespace

std::optional<Formula> stiffness_of(const Source& source, double gamma) {
  using enum Operation;
  const std::optional<Jacobian> jacobian = jacobian_of(source, gamma);
  if (!jacobian) return {};
  // Like the eigenvalues, these products do not depend on the units. A rate that answers only to
  // what the source leaves alone, as heating in proportion to the density, adds nothing.
  Formula largest;
  for (int row = 0; row < kRates; ++row) {
    for (int column = 0; column <= row; ++column) {
      const Formula &there = (*jacobian)[row][column], &back = (*jacobian)[column][row];
      if (there == Formula{} || back == Formula{}) continue;
      const Formula size = row == column
                               ? combine(abs, there)
                               : combine(sqrt, combine(abs, combine(multiply, there, back)));
      largest = combine(max, largest, size);
    }
  }
  if (largest == Formula{}) return largest;
  largest = conditional(source.terms[source_term::kWhere].formula, largest, {});
  if (largest.stack_needed() > kFormulaStack) return {};
  return largest;
}

}  // namespace dispatch
