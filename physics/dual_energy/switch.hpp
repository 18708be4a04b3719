// Whether the total energy of a cell tells its internal energy. Only differences of velocity enter,
// so that the choice is the same in any frame, as far as rounding and the grid's diffusion allow.
#pragma once

#include "physics/gas/stored_gas.hpp"
#include "physics/numerics/slopes.hpp"

namespace dispatch {

/// Rounding, and the field's own errors, must leave some digits of the internal energy.
template <class Real>
HOST_DEVICE bool resolves_internal_energy(const stored_gas::Conserved<Real>& u, Real internal) {
  using Gas = stored_gas::Gas<Real>;
  constexpr Real kLeastShareOfMagnetic = 0.01;
  constexpr Real kLeastShareOfTotal = 4096 * std::numeric_limits<Real>::epsilon();
  return internal > kLeastShareOfMagnetic * Real(0.5) * Gas::field_squared(u) &&
         internal > kLeastShareOfTotal * u[stored_gas::kEnergy];
}

/// The density and the velocity of a cell.
template <class Real>
struct Motion {
  Real density;
  State<Real, 3> velocity;

  HOST_DEVICE explicit Motion(const State<Real, 4>& u)
      : density(u[0]), velocity(reciprocal(u[0]) * State<Real, 3>{u[1], u[2], u[3]}) {}
};

/// Mixing the two makes up to half of this as heat.
template <class Real>
HOST_DEVICE Real energy_of_mixing(const Motion<Real>& a, const Motion<Real>& b) {
  return min(a.density, b.density) *
         sum_over_axes<3>([&](int axis) { return square(a.velocity[axis] - b.velocity[axis]); });
}

/// From a cell's internal energy, and the least and the largest of its neighbours'. The truncation
/// error of the kinetic energy is some tenth of `mixing`. Less heat will do where it jumps, as at a
/// shock.
template <class Real>
HOST_DEVICE bool is_warm(Real own, Real coldest, Real warmest, Real mixing) {
  constexpr Real kJump = 4;
  return max(own, warmest) > mixing || (warmest > kJump * coldest && kJump * warmest > mixing);
}

/// Whether a shock forms among five cells in a row, however cold the gas: the normal velocities
/// converge in a step rather than a ramp. The grid smears a front that crosses it fast, so there
/// less will do, once gas has piled up.
template <class Real>
HOST_DEVICE bool is_shock(const std::array<Real, 5>& density, const std::array<Real, 5>& velocity,
                          Real mixing) {
  const Real inner = velocity[1] - velocity[3];
  const Real outer = abs(velocity[0] - velocity[1]) + abs(velocity[3] - velocity[4]);
  // A step far under the other differences of velocity is the truncation error of a smooth flow.
  if (!(inner > outer) || 4 * density[2] * square(inner) < mixing) return false;
  const Real sharpness = 1 - outer / inner;  // 0 in a ramp, and 1 in a step.
  constexpr Real kLeastSharpness = 0.55;
  constexpr Real kLeastPileUp = 2.5;
  const bool piled_up =
      max(density[2], max(density[0], density[4])) > kLeastPileUp * min(density[0], density[4]);
  const Real smearing = piled_up ? 1 + abs(velocity[2]) / inner : 1;
  return square(sharpness) * smearing > square(kLeastSharpness);
}

}  // namespace dispatch
