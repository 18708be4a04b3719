// The stored variables of a gas, for kernels that learn its layout at run time. V is a number, or a
// SIMD pack of the cells from `at` on.
#pragma once

#include "physics/gas/ideal_gas.hpp"
#include "physics/numerics/cfl_rate.hpp"

namespace dispatch::stored_gas {

constexpr int kDensity = in_gas::kDensity, kMomentum = in_gas::kVelocity,
              kEnergy = in_gas::kPressure;

/// Its formulas serve every gas, since one without a field has a field of zero.
template <class V>
using Gas = IdealGas<RealOf<V>, true>;
template <class V>
using Conserved = State<V, Gas<V>::kVariables>;

/// Of gas without internal energy or a field.
template <class V>
HOST_DEVICE Conserved<V> moving(const State<V, 4>& density_and_momentum) {
  return Conserved<V>::from([&](int n) { return n < kEnergy ? density_and_momentum[n] : V(0); });
}

/// Adds a cell's field to `u`.
template <class V, class Real>
HOST_DEVICE Conserved<V> with_field(Conserved<V> u, const Layout& layout, const Block<Real>& state,
                                    const Int3& at) {
  if (!layout.staggered) return u;
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const int n = layout.face_variable(axis);
    u[Gas<V>::kField + axis] = axis < layout.dimensions ? centred<V>(state, n, at, axis)
                                                        : centred<V>(state, n, at, kCellCentred);
  }
  return u;
}

/// Adds its energy too. The gas must store one.
template <class V, class Real>
HOST_DEVICE Conserved<V> with_energy(Conserved<V> u, const Layout& layout, const Block<Real>& state,
                                     const Int3& at) {
  u[kEnergy] = load_as<V>(&state.at(kEnergy, at));
  return with_field(u, layout, state, at);
}

template <class V, class Real>
HOST_DEVICE State<V, 4> density_and_momentum(const Block<Real>& state, const Int3& at) {
  return State<V, 4>::from([&](int n) { return load_as<V>(&state.at(n, at)); });
}

/// The gas must store an energy.
template <class V, class Real>
HOST_DEVICE Conserved<V> conserved(const Layout& layout, const Block<Real>& state, const Int3& at) {
  return with_energy(moving(density_and_momentum<V>(state, at)), layout, state, at);
}

HOST_DEVICE bool has_energy(const Layout& layout) {
  return layout.solved() - (layout.staggered ? 3 : 0) > kEnergy;
}

/// Of the cell whose conserved state is `u`.
template <class V, class Real>
HOST_DEVICE V internal_energy(const Conserved<V>& u, const Layout& layout, const Block<Real>& state,
                              const Int3& at) {
  const V kinetic_and_magnetic = Gas<V>::kinetic_and_magnetic_energy(u);
  const V energy = u[kEnergy] - kinetic_and_magnetic;
  if (!layout.internal_energy.exists()) return energy;
  // Where the two differ by no more than rounding, the carried one has kept more digits.
  const V carried = load_as<V>(&state.at(layout.internal_energy.first, at));
  const V rounding = V(2) * Gas<V>::least_internal_energy(kinetic_and_magnetic);
  return select(abs(carried - energy) < rounding, carried, energy);
}

}  // namespace dispatch::stored_gas
