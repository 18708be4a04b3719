// The derivatives of the gas that formulas may use, while all patches are at one time.
#pragma once

#include "patches/table.hpp"
#include "physics/formula/bytecode.hpp"
#include "physics/numerics/real.hpp"

namespace dispatch {

/// The velocity and the field in a cell.
template <class Real>
HOST_DEVICE State<double, 6> motion_in(const PatchTable& table, int patch, const Int3& at) {
  const Layout& layout = table.layout;
  const Block<Real> state = table.start<Real>(table.records[patch]);
  const double volume = reciprocal(static_cast<double>(state.at(0, at)));
  return State<double, 6>::from([&](int n) -> double {
    if (n < 3) return volume * state.at(1 + n, at);
    return layout.staggered ? layout.at_centre(state, layout.face_variable(n - 3), at) : 0;
  });
}

/// By central differences. At a wall or a change of level they are one-sided, of second order too.
/// Ghost patches must be up to date.
template <class Real>
HOST_DEVICE State<double, 6> gradient_of_motion(const PatchTable& table, int patch, const Int3& at,
                                                int axis) {
  const int edge = table.layout.patch, index = State<int, 3>{at}.pick(axis);
  const int outward = index == 0 ? -1 : index == edge - 1 ? 1 : 0;
  const int side = outward == 0 ? 1 : outward;
  const int other = outward == 0 ? patch : table.patch_at(patch, moved(at, axis, side));
  const bool is_central =
      other != kOutside && table.records[other].key.level == table.records[patch].key.level;
  const auto within = [&](int steps) {
    return motion_in<Real>(table, patch, moved(at, axis, steps * side));
  };
  const State<double, 6> behind = within(-1);
  const State<double, 6> change =
      is_central ? motion_in<Real>(table, other, moved(at, axis, side - outward * edge)) - behind
                 : 3.0 * (within(0) - behind) - (behind - within(-2));
  return 0.5 * side * table.inverse_dx(table.records[patch], axis) * change;
}

/// Where formulas are compiled, what they do not use of it is dropped.
template <class Real>
#ifdef __CUDACC_RTC__
HOST_DEVICE
#else
OUT_OF_LINE
#endif
    State<double, kDerivatives>
    derivatives_in(const PatchTable& table, int patch, Int3 at) {
  std::array<State<double, 6>, 3> along{};
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (axis < table.layout.dimensions)
      along[axis] = gradient_of_motion<Real>(table, patch, at, axis);
  }
  return State<double, kDerivatives>::from([&](int n) {
    if (n == 0) return along[0][0] + along[1][1] + along[2][2];
    const int first = (n - 1) / 3 * 3, a = n % 3, b = (n + 1) % 3;
    return along[a][first + b] - along[b][first + a];
  });
}

template <class Real>
HOST_DEVICE void read_derivatives(const PatchTable& table, int patch, const Int3& at,
                                  FormulaState& seen) {
  const State<double, kDerivatives> found = derivatives_in<Real>(table, patch, at);
  UNROLL
  for (int n = 0; n < kDerivatives; ++n) seen[kFirstDerivative + n] = found[n];
}

}  // namespace dispatch
