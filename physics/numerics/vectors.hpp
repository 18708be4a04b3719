#pragma once

#include "patches/state.hpp"
#include "physics/numerics/slopes.hpp"

namespace dispatch {

template <class V>
HOST_DEVICE V dot(const State<V, 3>& a, const State<V, 3>& b) {
  return sum_over_axes<3>([&](int n) { return a[n] * b[n]; });
}

template <class V>
HOST_DEVICE State<V, 3> cross(const State<V, 3>& a, const State<V, 3>& b) {
  return State<V, 3>::from([&](int n) {
    return product(a[(n + 1) % 3], b[(n + 2) % 3]) - product(a[(n + 2) % 3], b[(n + 1) % 3]);
  });
}

/// The solution of x = known + x cross angle, for the Crank-Nicolson rule in a rotating frame.
template <class V>
HOST_DEVICE State<V, 3> turned_implicitly(const State<V, 3>& known, const State<V, 3>& angle) {
  return reciprocal(V(1) + dot(angle, angle)) *
         (known + cross(known, angle) + dot(angle, known) * angle);
}

}  // namespace dispatch
