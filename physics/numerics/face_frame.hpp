// Formulas are written once, along the normal of a face. These turn states into that frame and
// back.
#pragma once

#include "patches/state.hpp"

namespace dispatch {

/// Cycles the components of every vector so that the one along `axis` comes first.
template <class Equations, class Values>
HOST_DEVICE Values to_face_frame(const Values& state, int axis) {
  return Values::from([&](int n) {
    UNROLL
    for (int component = 0; component < 3; ++component) {
      const int first = n - component;
      if (first >= 0 && (Equations::kVectors >> first & 1) != 0) {
        return state[first + (component + axis) % 3];
      }
    }
    return state[n];
  });
}

template <class Equations, class Values>
HOST_DEVICE Values from_face_frame(const Values& state, int axis) {
  return to_face_frame<Equations>(state, (3 - axis) % 3);
}

}  // namespace dispatch
