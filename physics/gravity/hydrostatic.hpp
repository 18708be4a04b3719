// What the solver's predictor needs of gravity.
#pragma once

#include "patches/layout.hpp"
#include "physics/numerics/cfl_rate.hpp"
#include "physics/numerics/slopes.hpp"

namespace dispatch {

/// The acceleration along an axis in a cell (side 0) and in its two neighbours along that axis.
template <class Real, class Stored>
struct Accelerations {
  const Stored* at_cell = nullptr;  ///< Null without gravity.
  int pitch = 0, stride = 0;        ///< Between rows, and between components.

  HOST_DEVICE static Accelerations in(const Block<Stored>& block, const Int3& cell) {
    if (block.data == nullptr) return {};
    return {&block.at(0, cell), block.nx, block.stride};
  }
  HOST_DEVICE bool acts(int /*axis*/) const { return at_cell != nullptr; }
  HOST_DEVICE Real operator()(int axis, int side) const {
    const int step = axis == 0 ? 1 : axis == 1 ? pitch : pitch * pitch;
    return static_cast<Real>(at_cell[axis * stride + side * step]);
  }
};

/// What an acceleration along one axis does in a patch.
template <class Real>
struct Weight {
  Real half_dt, per_force;

  template <class Equations>
  HOST_DEVICE Weight(const Equations& equations, const Spacing<Real>& spacing, int axis) {
    const Real half_dx = Real(0.5) * reciprocal(spacing.inverse_dx[axis]);
    half_dt = spacing.dt_over_dx[axis] * half_dx;
    per_force = half_dx * equations.per_pressure();
  }
  /// What hydrostatic balance would add to the pressure over half of a cell.
  template <class V>
  HOST_DEVICE V rise(const V& density, const V& acceleration) const {
    return product(V(per_force), product(density, acceleration));
  }
};

/// The share of the weight that the pressure bears, from three cells in a row.
///
/// Only the departure from balance is limited (Kaeppeli & Mishra 2016), so that an atmosphere stays
/// at rest, also next to a wall. But in gas that falls or orbits, the pressure bears little of the
/// weight, and a slope that bore it would wreck cold gas. So the share is fitted.
template <class V>
HOST_DEVICE V borne_share(const std::array<V, 3>& pressure, const std::array<V, 3>& rise) {
  const V to_centre = rise[0] + rise[1], from_centre = rise[1] + rise[2];
  const V overlap =
      (pressure[1] - pressure[0]) * to_centre + (pressure[2] - pressure[1]) * from_centre;
  const V norm = square(to_centre) + square(from_centre);
  // Half of the weight counts as all, so that waves in an atmosphere leave the share at 1.
  const V borne = select(norm > V(0), saturate(V(2) * overlap * reciprocal(norm)), V(0));
  // No linear profile can hold gas whose scale height is under a cell.
  return borne * saturate(V(2) - V(2) * abs(rise[1]) * reciprocal(pressure[1]));
}

template <class V>
HOST_DEVICE V hydrostatic_half_slope(const std::array<V, 3>& pressure, const std::array<V, 3>& rise,
                                     const V& steepness) {
  const V share = borne_share(pressure, rise);
  return share * rise[1] + half_slope(pressure[0] + share * (rise[0] + rise[1]), pressure[1],
                                      pressure[2] - share * (rise[1] + rise[2]), steepness);
}

}  // namespace dispatch
