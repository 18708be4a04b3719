#pragma once

#include "physics/gas/gas_law.hpp"
#include "physics/integrands.hpp"

namespace dispatch {

/// A copy of a stored cell in double precision, for a package to change. Its field stays as it is.
template <class Real>
class GasCell {
  using Gas = stored_gas::Gas<double>;
  static constexpr int kMomentum = stored_gas::kMomentum, kEnergy = stored_gas::kEnergy;

 public:
  double density;
  State<double, 3> momentum;
  double internal = 0;  ///< It has no meaning in an isothermal gas.

  HOST_DEVICE GasCell(const Layout& layout, const Block<Real>& state, const Int3& at)
      : layout_(layout), state_(state), at_(at) {
    const auto u = GasLaw::conserved<Real>(layout, state, at);
    stored_ = in_double(u);
    density = u[0];
    momentum = {u[kMomentum], u[kMomentum + 1], u[kMomentum + 2]};
    if (!has_energy()) return;
    // Without dual energy it must give the total again, to the last digit.
    internal = layout.internal_energy.exists()
                   ? stored_gas::internal_energy(u, layout, state, at)
                   : stored_[kEnergy] - (kinetic() + 0.5 * field_squared());
  }

  HOST_DEVICE bool has_energy() const { return stored_gas::has_energy(layout_); }
  HOST_DEVICE double kinetic() const { return kinetic_energy(density, momentum); }
  HOST_DEVICE double field_squared() const { return Gas::field_squared(stored_); }
  HOST_DEVICE static double kinetic_energy(double mass, const State<double, 3>& momentum) {
    return sum_over_axes<3>([&](int axis) { return square(momentum[axis]); }) *
           reciprocal(2 * mass);
  }

  /// Keeps its velocity and temperature.
  HOST_DEVICE void scale(double factor) {
    density *= factor;
    momentum = factor * momentum;
    internal *= factor;
  }

  HOST_DEVICE Real cfl_rate(const GasLaw& law, const std::array<Real, 3>& inverse_dx) const {
    const double volume = reciprocal(density);
    const double pressure =
        has_energy() ? (law.gamma - 1) * storable_internal() : square(law.sound_speed) * density;
    const auto w = stored_gas::Conserved<Real>::from([&](int n) {
      if (n == 0 || n == kEnergy) return static_cast<Real>(n == 0 ? density : pressure);
      return static_cast<Real>(n < kEnergy ? volume * momentum[n - kMomentum] : stored_[n]);
    });
    return law.cfl_rate(w, inverse_dx);
  }

  /// Calls `change(number, fraction)` with each scalar's stored mass fraction, and stores the one
  /// that it returns. It must come before `store`.
  template <class Change>
  HOST_DEVICE void store_scalars(const Change& change) const {
    for (int n = 0; n < layout_.scalars.components; ++n) {
      Real& stored = state_.at(layout_.scalars.first + n, at_);
      stored = static_cast<Real>(density * change(n, stored / stored_[0]));
    }
  }

  /// Returns what the stored cell has gained in mass, and in the energy of the history.
  HOST_DEVICE State<double, 2> store() const {
    const auto put = [&](int variable, double value) -> double {
      return state_.at(variable, at_) = static_cast<Real>(value);
    };
    const double mass = put(0, density);
    const auto moved =
        State<double, 3>::from([&](int axis) { return put(kMomentum + axis, momentum[axis]); });
    if (!has_energy()) {
      return {mass - stored_[0], kinetic_energy(mass, moved) - Gas::kinetic_energy(stored_)};
    }
    if (layout_.internal_energy.exists()) put(layout_.internal_energy.first, internal);
    const double energy = put(kEnergy, (kinetic() + 0.5 * field_squared()) + storable_internal());
    return {mass - stored_[0], energy - stored_[kEnergy]};
  }

 private:
  /// No less than survives rounding in the stored total. NaN stays NaN.
  HOST_DEVICE double storable_internal() const {
    const double least =
        stored_gas::Gas<Real>::least_internal_energy(kinetic() + 0.5 * field_squared());
    return internal < least ? least : internal;
  }

  Layout layout_;
  Block<Real> state_;
  Int3 at_;
  stored_gas::Conserved<double> stored_;
};

}  // namespace dispatch
