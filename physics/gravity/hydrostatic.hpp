// What the solver's predictor needs of gravity.
#pragma once

#include "patches/layout.hpp"
#include "physics/numerics/slopes.hpp"

namespace dispatch {

/// The acceleration along an axis in a cell (side 0) and in its two neighbours along that axis.
template <class V, class Real>
struct Accelerations {
  const Real* at_cell = nullptr;  ///< Null without gravity.
  int pitch = 0, stride = 0;      ///< Between rows, and between components.

  HOST_DEVICE static Accelerations in(const Block<Real>& block, const Int3& cell) {
    if (block.data == nullptr) return {};
    return {&block.at(0, cell), block.nx, block.stride};
  }
  HOST_DEVICE bool acts(int /*axis*/ = 0) const { return at_cell != nullptr; }
  HOST_DEVICE V operator()(int axis, int side) const {
    const int step = axis == 0 ? 1 : axis == 1 ? pitch : pitch * pitch;
    return load_as<V>(at_cell + axis * stride + side * step);
  }
};

/// The half slope of the pressure, from three cells in a row. `rise` is what hydrostatic balance
/// would add over half of each: density * g * dx / 2.
///
/// Only the departure from balance is limited (Kaeppeli & Mishra 2016), so that an atmosphere stays
/// at rest, also next to a wall. But in gas that falls or orbits, the pressure bears little of the
/// weight, and a slope that bore it would wreck cold gas. So the share that it bears is fitted.
template <class V>
HOST_DEVICE V hydrostatic_half_slope(const std::array<V, 3>& pressure, const std::array<V, 3>& rise,
                                     const V& steepness) {
  const V to_centre = rise[0] + rise[1], from_centre = rise[1] + rise[2];
  const V overlap =
      (pressure[1] - pressure[0]) * to_centre + (pressure[2] - pressure[1]) * from_centre;
  const V norm = square(to_centre) + square(from_centre);
  // Half of the weight counts as all, so that waves in an atmosphere leave the share at 1.
  const V borne = select(norm > V(0), saturate(V(2) * overlap * reciprocal(norm)), V(0));
  // No linear profile can hold gas whose scale height is under a cell.
  const V share = borne * saturate(V(2) - V(2) * abs(rise[1]) * reciprocal(pressure[1]));
  return share * rise[1] + half_slope(pressure[0] + share * to_centre, pressure[1],
                                      pressure[2] - share * from_centre, steepness);
}

}  // namespace dispatch
