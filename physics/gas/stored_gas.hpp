// The stored variables of a gas, for kernels that learn its layout at run time.
#pragma once

#include "patches/layout.hpp"
#include "physics/gas/ideal_gas.hpp"

namespace dispatch::stored_gas {

constexpr int kDensity = 0, kMomentum = 1, kEnergy = 4;

/// Its formulas serve every gas, since one without a field has a field of zero.
template <class Real>
using Gas = IdealGas<Real, true>;
template <class Real>
using Conserved = State<Real, Gas<Real>::kVariables>;

/// Of gas without heat or a field.
template <class Real>
HOST_DEVICE Conserved<Real> moving(const State<Real, 4>& density_and_momentum) {
  return Conserved<Real>::from([&](int n) { return n < kEnergy ? density_and_momentum[n] : 0; });
}

/// Adds a cell's energy and field to `u`. The gas must store an energy.
template <class Real>
HOST_DEVICE Conserved<Real> with_energy(Conserved<Real> u, const Layout& layout,
                                        const Block<Real>& state, const Int3& at) {
  u[kEnergy] = state.at(kEnergy, at);
  UNROLL
  for (int n = Gas<Real>::kField; n < Gas<Real>::kVariables; ++n) {
    if (layout.staggered) u[n] = layout.at_centre(state, n, at);
  }
  return u;
}

template <class Real>
HOST_DEVICE State<Real, 4> density_and_momentum(const Block<Real>& state, const Int3& at) {
  return State<Real, 4>::from([&](int n) { return state.at(n, at); });
}

/// The gas must store an energy.
template <class Real>
HOST_DEVICE Conserved<Real> conserved(const Layout& layout, const Block<Real>& state,
                                      const Int3& at) {
  return with_energy(moving(density_and_momentum(state, at)), layout, state, at);
}

}  // namespace dispatch::stored_gas
