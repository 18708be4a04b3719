// The stored variables of a gas, for kernels that learn its layout at run time.
#pragma once

#include <limits>

#include "patches/layout.hpp"
#include "physics/numerics/real.hpp"

namespace dispatch::stored_gas {

constexpr int kDensity = 0, kMomentum = 1, kEnergy = 4;

/// At the centre of a cell.
template <class Real>
HOST_DEVICE Real field(const Layout& layout, const Block<Real>& state, const Int3& at, int axis) {
  const int variable = layout.face_variable(axis);
  if (axis >= layout.dimensions) return state.at(variable, at);
  return Real(0.5) * (state.at(variable, at, axis) + state.at(variable, moved(at, axis, 1), axis));
}

template <class Real>
HOST_DEVICE Real magnetic_energy(const Layout& layout, const Block<Real>& state, const Int3& at) {
  if (!layout.staggered) return 0;
  return Real(0.5) * (square(field(layout, state, at, 0)) + square(field(layout, state, at, 1)) +
                      square(field(layout, state, at, 2)));
}

template <class Real>
HOST_DEVICE Real kinetic_energy(const Block<Real>& state, const Int3& at) {
  const auto squared = [&](int axis) { return square(state.at(kMomentum + axis, at)); };
  return Real(0.5) * (squared(0) + squared(1) + squared(2)) * reciprocal(state.at(kDensity, at));
}

/// The least total energy whose thermal part is positive however the solver rounds.
template <class Real>
HOST_DEVICE Real least_energy(Real ordered) {
  return ordered * (1 + 16 * std::numeric_limits<Real>::epsilon());
}

}  // namespace dispatch::stored_gas
