// A cell asks for HLL on its faces through the sign of their density, which is otherwise positive.
// A value of its own would cost the GPU's kernel registers and shared memory.
#pragma once

#include "patches/state.hpp"
#include "physics/numerics/real.hpp"

namespace dispatch {

/// Marks the face states of a cell's profile, in the lanes of `where`.
template <class V, class Profile>
HOST_DEVICE void request_hll(Profile& profile, const MaskOf<V>& where) {
  const V sign = select(where, V(-1), V(1));
  UNROLL
  for (int n = 0; n < Profile::kMiddles; ++n)
    profile.middles[n][0] = product(sign, profile.middles[n][0]);
  UNROLL
  for (int axis = 0; axis < Profile::kDimensions; ++axis) {
    profile.half_slopes[axis][0] = product(sign, profile.half_slopes[axis][0]);
  }
}

/// The gas on the two sides of a face, without the marks.
template <class V, int Size>
struct FaceStates {
  State<V, Size> left, right;
  MaskOf<V> use_hll;

  HOST_DEVICE FaceStates(const State<V, Size>& marked_left, const State<V, Size>& marked_right)
      : left(marked_left), right(marked_right), use_hll(min(left[0], right[0]) < V(0)) {
    left[0] = abs(left[0]);
    right[0] = abs(right[0]);
  }
};

}  // namespace dispatch
