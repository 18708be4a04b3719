// Any gas, ideal or isothermal, for kernels that learn its layout at run time.
#pragma once

#include "physics/formula/bytecode.hpp"
#include "physics/gas/stored_gas.hpp"
#include "physics/numerics/slopes.hpp"

namespace dispatch {

struct GasLaw {
  double gamma = 1;
  double sound_speed = 0;  ///< Only an isothermal gas has one.

  /// From SolverSettings, which NVRTC cannot read.
  template <class Settings>
  static GasLaw of(const Settings& solver) {
    const auto& parameters = solver.parameters;
    if (parameters.contains("gamma")) return {.gamma = parameters.at("gamma")};
    return {.sound_speed = parameters.at("sound_speed")};
  }

  /// With an energy of 0 if none is stored.
  template <class V, class Real>
  HOST_DEVICE static stored_gas::Conserved<V> conserved(const Layout& layout,
                                                        const Block<Real>& state, const Int3& at) {
    using namespace stored_gas;
    const Conserved<V> u = moving(density_and_momentum<V>(state, at));
    return has_energy(layout) ? with_energy(u, layout, state, at)
                              : with_field(u, layout, state, at);
  }

  /// As for an ideal gas with a field: density, velocity, pressure and field.
  template <class V, class Real>
  HOST_DEVICE stored_gas::Conserved<V> primitive(const Layout& layout, const Block<Real>& state,
                                                 const Int3& at) const {
    using namespace stored_gas;
    const Conserved<V> u = conserved<V>(layout, state, at);
    Conserved<V> w = u;
    const V volume = reciprocal(u[kDensity]);
    UNROLL
    for (int axis = 0; axis < 3; ++axis) w[kMomentum + axis] = product(u[kMomentum + axis], volume);
    w[kEnergy] = has_energy(layout) ? V(Real(gamma - 1)) * internal_energy(u, layout, state, at)
                                    : V(Real(square(sound_speed))) * u[kDensity];
    return w;
  }

  /// The square of the speed of sound.
  template <class Real>
  HOST_DEVICE Real sound_squared(const Layout& layout, const Block<Real>& state,
                                 const Int3& at) const {
    if (!stored_gas::has_energy(layout)) return static_cast<Real>(square(sound_speed));
    const auto w = primitive<Real>(layout, state, at);
    return static_cast<Real>(gamma) * w[stored_gas::kEnergy] * reciprocal(w[stored_gas::kDensity]);
  }

  /// Of a primitive state. Infinite if it cannot be advanced.
  template <class V, int Size, class Real>
  HOST_DEVICE V cfl_rate(const State<V, Size>& w, const std::array<Real, 3>& inverse_dx) const {
    return dispatch::cfl_rate<3>(stored_gas::Gas<Real>(gamma), w, inverse_dx);
  }

  /// The model's primitive variables, then the scalars' mass fractions.
  template <class Real>
  HOST_DEVICE void read_formula_state(const Layout& layout, const Block<Real>& state,
                                      const Int3& at, FormulaState& seen) const {
    using namespace stored_gas;
    seen[kDensity] = state.at(kDensity, at);
    for (int n = 1; n < layout.solved() + layout.scalars.components; ++n) {
      const bool is_field = layout.staggered && n >= layout.face_variable(0) && n < layout.solved();
      seen[n] = layout.at_centre(state, n, at) / (is_field ? 1 : seen[kDensity]);
    }
    if (!has_energy(layout)) return;
    seen[kEnergy] =
        (gamma - 1) * internal_energy(conserved<Real>(layout, state, at), layout, state, at);
  }
};

}  // namespace dispatch
