// Piecewise linear reconstruction (van Leer 1977).
#pragma once

#include "patches/layout.hpp"
#include "physics/numerics/real.hpp"

namespace dispatch {

/// Half of the limited slope. `steepness` 1 gives the monotonised central limiter, 1/2 minmod.
template <class V>
HOST_DEVICE V half_slope(const V& below, const V& centre, const V& above, const V& steepness) {
  const V left = centre - below;
  const V right = above - centre;
  const V smaller = max(V(0), lesser_size_with_both_signs(left, right));  // 0 at an extremum.
  return clamp_size(V(0.25) * (above - below), steepness * smaller);
}

/// The same for a field along its own axis, which needs no limiter: both faces are known.
template <class V>
HOST_DEVICE V normal_half_slope(const V& lower_face, const V& upper_face) {
  return product(V(0.5), upper_face - lower_face);
}

template <class Shape>
HOST_DEVICE auto normal_half_slope(const Cell<Shape>& cell, int axis) {
  return normal_half_slope(cell.face(axis, 0), cell.face(axis, 1));
}

/// (x + y) + z, which is the same to the bit when x and y are exchanged.
template <int Dimensions, class Term>
HOST_DEVICE auto sum_over_axes(const Term& term) {
  if constexpr (Dimensions == 1) return term(0);
  if constexpr (Dimensions == 2) return term(0) + term(1);
  if constexpr (Dimensions == 3) return (term(0) + term(1)) + term(2);
}

}  // namespace dispatch
