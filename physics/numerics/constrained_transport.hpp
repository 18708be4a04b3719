// Constrained transport with EMFs upwinded by the mass flux (Gardiner & Stone 2005).
// A state has its density first, then the velocity, and the magnetic field last.
#pragma once

#include "patches/state.hpp"
#include "physics/numerics/real.hpp"

namespace dispatch {

/// E = -v x B. `correction(a, b)` is added to the field along a, for E on the edges across a and b.
template <class V, int Size, class Correction>
HOST_DEVICE State<V, 3> electric_field(const State<V, Size>& w, const Correction& correction) {
  return State<V, 3>::from([&](int along) {
    const int a = (along + 1) % 3;
    const int b = (along + 2) % 3;
    return w[1 + b] * (w[Size - 3 + a] + correction(a, b)) -
           w[1 + a] * (w[Size - 3 + b] + correction(b, a));
  });
}

/// The flux of field component `carried` along `axis` is this sign times the third component of E.
HOST_DEVICE constexpr int induction_sign(int axis, int carried) {
  return carried == (axis + 1) % 3 ? -1 : 1;
}

/// The component `along` of E that a flux through a face normal to `axis` implies.
template <class V, int Size>
HOST_DEVICE V electric_field_of_flux(const State<V, Size>& flux, int axis, int along) {
  const int carried = 3 - axis - along;
  const V& value = flux[Size - 3 + carried];
  return induction_sign(axis, carried) < 0 ? -value : value;
}

/// Half the share of a cell that the flow crosses in a substep, signed along the face's normal.
template <class V>
HOST_DEVICE V half_courant(const V& mass_flux, const V& left_density, const V& right_density,
                           const V& dt_over_dx) {
  return product(mass_flux * dt_over_dx, reciprocal(abs(left_density) + abs(right_density)));
}

template <class V>
struct FaceField {
  V field, half_courant;

  /// The value from upwind. A narrow ramp keeps rounding in gas at rest from choosing a side.
  HOST_DEVICE V upwind(const V& lower, const V& upper) const {
    constexpr float kRampSteepness = 1024;
    return upper + saturate(V(0.5) + V(kRampSteepness) * half_courant) * (lower - upper);
  }
};

/// What surrounds an edge along the third of three axes (a, b, edge), each pair lower then upper.
template <class V>
struct EdgeStencil {
  std::array<FaceField<V>, 2> a_faces;    ///< Normal to a, either side in b.
  std::array<FaceField<V>, 2> b_faces;    ///< Normal to b, either side in a.
  std::array<std::array<V, 2>, 2> cells;  ///< By b, then a. At the half step, or the order drops.
};

/// Equations 41 and 50 of the paper, leaning towards the axis with the faster flow. Their plain
/// mean is unstable in fast flow along an axis, from a Courant number of 0.7 on.
template <class V>
HOST_DEVICE V upwinded_emf(const EdgeStencil<V>& around) {
  const auto& a = around.a_faces;
  const auto& b = around.b_faces;
  const auto& cell = around.cells;
  const auto via_a = [&](int n) {
    return a[n].field + a[n].upwind(b[0].field - cell[n][0], b[1].field - cell[n][1]);
  };
  const auto via_b = [&](int n) {
    return b[n].field + b[n].upwind(a[0].field - cell[0][n], a[1].field - cell[1][n]);
  };
  const V from_a = via_a(0) + via_a(1), from_b = via_b(0) + via_b(1);
  const V lean =
      abs(a[0].half_courant + a[1].half_courant) - abs(b[0].half_courant + b[1].half_courant);
  return product(V(0.25), multiply_add(lean, from_a - from_b, from_a + from_b));
}

/// A cell's estimate of one component of the field, half a substep ahead.
template <class V>
struct NormalField {
  std::array<V, 2> on_faces;  ///< The lower and the upper one along its axis.
  State<V, 3> change_across;  ///< What the variation along each other axis does to it.
};

/// The mean of both cells' estimates on a face is a step of constrained transport, with E on an
/// edge from the four faces that meet there. So it has no divergence, which the Riemann solvers
/// would turn into a false field along the flow.
///
/// `neighbour(across, side)` is the primitive state beside `w`, and `normal_slope(across, side, n)`
/// the `normal_half_slope` of field component n there; side 0 is the cell itself.
template <int Dimensions, class V, int Size, class Neighbour, class NormalSlope, class Real>
HOST_DEVICE NormalField<V> predict_normal_field(int axis, const State<V, Size>& w,
                                                const Neighbour& neighbour,
                                                const NormalSlope& normal_slope,
                                                const std::array<Real, 3>& dt_over_dx) {
  constexpr int kField = Size - 3;
  const int along = 1 + axis;
  NormalField<V> field{{}, {V(0), V(0), V(0)}};
  V slope_change = V(0);
  UNROLL
  for (int across = 0; across < Dimensions; ++across) {
    if (across == axis) continue;
    const State<V, Size> below = neighbour(across, -1), above = neighbour(across, 1);
    const int aside = 1 + across;
    const V carried = above[aside] * above[kField + axis] - below[aside] * below[kField + axis];
    const V slope = normal_slope(across, 0, across);
    const V stretched = (above[along] - w[along]) * (w[kField + across] + slope) +
                        (w[along] - below[along]) * (w[kField + across] - slope);
    const V factor = Real(0.25) * dt_over_dx[across];
    field.change_across[across] = factor * (stretched - carried);
    slope_change = slope_change + factor * (below[aside] * normal_slope(across, -1, axis) -
                                            above[aside] * normal_slope(across, 1, axis));
  }
  // With div B = 0, the slopes of the other components are that of this one.
  const V own_slope = normal_slope(axis, 0, axis);
  const V centre = (w[kField + axis] - V(dt_over_dx[axis]) * w[along] * own_slope) +
                   (field.change_across[(axis + 1) % 3] + field.change_across[(axis + 2) % 3]);
  field.on_faces = {centre - (own_slope + slope_change), centre + (own_slope + slope_change)};
  return field;
}

/// The field on a face normal to `axis` after a substep. `difference(along, across)` is E along one
/// axis on the face's upper edge in `across`, less that on its lower edge.
template <int Dimensions, class V, class Real, class Difference>
HOST_DEVICE V advance_face(V field, int axis, const Difference& difference,
                           const std::array<Real, 3>& dt_over_dx) {
  const int a = (axis + 1) % 3;
  const int b = (axis + 2) % 3;
  V curl = V(0);
  if (a < Dimensions) curl = product(V(dt_over_dx[a]), difference(b, a));
  if (b < Dimensions) curl = multiply_add(V(-dt_over_dx[b]), difference(a, b), curl);
  return field - curl;
}

}  // namespace dispatch
