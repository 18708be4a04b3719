// Constrained transport with edge fields upwinded by the mass flux (Gardiner & Stone 2005).
// A state has its density first, then the velocity, and the magnetic field last.
#pragma once

#include "patches/state.hpp"
#include "physics/numerics/real.hpp"

namespace dispatch {

/// One component of E = -v x B.
template <class V, int Size>
HOST_DEVICE V electric_field(const State<V, Size>& w, int along) {
  const int a = (along + 1) % 3;
  const int b = (along + 2) % 3;
  return w[1 + b] * w[Size - 3 + a] - w[1 + a] * w[Size - 3 + b];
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

/// 1 where gas clearly crosses a face upwards, 0 where downwards. The ramp between keeps rounding
/// in gas at rest from choosing a side.
template <class V>
HOST_DEVICE V upwind_weight(const V& mass_flux, const V& left_density, const V& right_density,
                            const V& dt_over_dx) {
  const V courant = mass_flux * dt_over_dx * reciprocal(abs(left_density) + abs(right_density));
  return min(max(V(0.5) + V(1024) * courant, V(0)), V(1));
}

template <class V>
struct FaceField {
  V field, weight;
};

/// What surrounds an edge along the third of three axes (a, b, edge), each pair lower then upper.
template <class V>
struct EdgeStencil {
  std::array<FaceField<V>, 2> a_faces;    ///< Normal to a, either side in b.
  std::array<FaceField<V>, 2> b_faces;    ///< Normal to b, either side in a.
  std::array<std::array<V, 2>, 2> cells;  ///< By b, then a. At the half step, or the order drops.
};

/// Equations 41 and 50 of the paper.
template <class V>
HOST_DEVICE V edge_field(const EdgeStencil<V>& around) {
  const auto& a = around.a_faces;
  const auto& b = around.b_faces;
  const auto& cell = around.cells;
  const auto upwind = [](const V& weight, const V& lower, const V& upper) {
    return upper + weight * (lower - upper);
  };
  const auto via_a = [&](int n) {
    return a[n].field + upwind(a[n].weight, b[0].field - cell[n][0], b[1].field - cell[n][1]);
  };
  const auto via_b = [&](int n) {
    return b[n].field + upwind(b[n].weight, a[0].field - cell[0][n], a[1].field - cell[1][n]);
  };
  return product(V(0.25), (via_a(0) + via_a(1)) + (via_b(0) + via_b(1)));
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
