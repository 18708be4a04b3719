// Piecewise linear reconstruction (van Leer 1977).
#pragma once

#include "patches/state.hpp"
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

/// A cell's linear profile half a substep ahead.
template <class V, int Variables, int Dimensions>
struct Profile {
  State<V, Variables> centre;
  std::array<State<V, Variables>, Dimensions> half_slopes;

  HOST_DEVICE State<V, Variables> lower(int axis) const { return centre - half_slopes[axis]; }
  HOST_DEVICE State<V, Variables> upper(int axis) const { return centre + half_slopes[axis]; }
};

}  // namespace dispatch
