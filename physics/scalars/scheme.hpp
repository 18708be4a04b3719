// Passive scalars ride on the solver's mass fluxes, so that a uniform mass fraction stays uniform.
#pragma once

#include "physics/numerics/muscl_hancock.hpp"

namespace dispatch {

/// The profile of a mass fraction half a substep ahead. `neighbour(axis, side)` gives the fraction
/// next to it, and `velocity(axis)` the cell's.
template <int Dimensions, class Real, class Neighbour, class Velocity>
HOST_DEVICE Profile<Real, 1, Dimensions> predict_fraction(Real fraction, const Neighbour& neighbour,
                                                          const Velocity& velocity, Real steepness,
                                                          const Spacing<Real>& spacing) {
  Profile<Real, 1, Dimensions> profile{{fraction}, {}};
  UNROLL
  for (int axis = 0; axis < Dimensions; ++axis) {
    const Real slope = half_slope(neighbour(axis, -1), fraction, neighbour(axis, 1), steepness);
    const Real courant = product(spacing.dt_over_dx[axis], velocity(axis));
    profile.half_slopes[axis][0] = slope;
    profile.centre[0] = multiply_add(-courant, slope, profile.centre[0]);
  }
  return profile;
}

template <class Real>
HOST_DEVICE Real scalar_flux(Real mass_flux, Real left_fraction, Real right_fraction) {
  return product(mass_flux, mass_flux >= 0 ? left_fraction : right_fraction);
}

}  // namespace dispatch
