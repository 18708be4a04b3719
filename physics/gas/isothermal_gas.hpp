// A gas with a fixed speed of sound: an ideal gas with gamma = 1, less its energy equation.
//   primitive: density, velocity (3), field (3)
//   conserved: density, momentum (3), field (3)
#pragma once

#include "physics/gas/ideal_gas.hpp"

namespace dispatch {

template <class RealType, bool Magnetic>
struct IsothermalGas {
  using Real = RealType;
  using InSingle = IsothermalGas<float, Magnetic>;
  using Ideal = IdealGas<Real, Magnetic>;
  static constexpr bool kMagnetic = Magnetic;
  static constexpr bool kHyperbolic = true;
  static constexpr int kVariables = Magnetic ? 7 : 4;
  static constexpr int kEnergy = -1;
  static constexpr int kPressure = 0;
  static constexpr int kField = 4;
  static constexpr unsigned kVectors = 1U << 1 | (Magnetic ? 1U << kField : 0);
  /// From a cell's centre to a face, as a share. If a face could take the value of an emptied cell
  /// beyond it, nothing would refill that cell, and its Alfven speed would stop the run.
  static constexpr Real kLargestDensityDrop = Magnetic ? 0.5 : 1;
  static constexpr const char* kParameter = "sound_speed";
  template <class V>
  using Values = State<V, kVariables>;

  Real speed, speed_squared, inverse_speed_squared;

  explicit IsothermalGas(double sound_speed)
      : speed(static_cast<Real>(sound_speed)),
        speed_squared(static_cast<Real>(square(sound_speed))),
        inverse_speed_squared(static_cast<Real>(1 / square(sound_speed))) {}

  template <class V>
  HOST_DEVICE State<V, kVariables + 1> with_pressure(const Values<V>& w) const {
    return State<V, kVariables + 1>::from(
        [&](int n) { return n == 4 ? product(V(speed_squared), w[0]) : w[n < 4 ? n : n - 1]; });
  }
  template <class V>
  HOST_DEVICE static Values<V> without_energy(const State<V, kVariables + 1>& state) {
    return Values<V>::from([&](int n) { return state[n < 4 ? n : n + 1]; });
  }

  template <class V>
  HOST_DEVICE Values<V> primitive(const Values<V>& u) const {
    return without_energy(ideal().primitive(with_pressure(u)));
  }
  template <class V>
  HOST_DEVICE Values<V> conserved(const Values<V>& w) const {
    return without_energy(ideal().conserved(with_pressure(w)));
  }
  template <class V>
  HOST_DEVICE Values<V> flux(const Values<V>& w) const {
    return without_energy(ideal().flux(with_pressure(w)));
  }
  template <class V>
  HOST_DEVICE Values<V> jacobian_times(const Values<V>& w, const Values<V>& dw) const {
    return without_energy(ideal().jacobian_times(with_pressure(w), with_pressure(dw)));
  }

  template <class V>
  HOST_DEVICE V fast_speed(const Values<V>& w) const {
    return Magnetic ? ideal().fast_speed(with_pressure(w)) : V(speed);
  }
  template <class V>
  HOST_DEVICE V signal_speed(const Values<V>& w, const V& inverse_dx) const {
    // Without an energy, nothing else would show a transverse velocity that is not finite.
    return multiply_add(V(0), w[2] + w[3], ideal().signal_speed(with_pressure(w), inverse_dx));
  }

  template <class V>
  HOST_DEVICE static MaskOf<V> admissible(const Values<V>& w) {
    return w[0] > V(0);
  }
  template <class V>
  HOST_DEVICE MaskOf<V> calls_for_hll(const Values<V>& w, const Values<V>& steepest,
                                      int dimensions) const {
    return Ideal::calls_for_hll(with_pressure(w), with_pressure(steepest), dimensions);
  }
  HOST_DEVICE Real per_pressure() const { return inverse_speed_squared; }

  HOST_DEVICE static Values<Real> floored(Values<Real> u, const Values<Real>& earlier) {
    if (u[0] <= 0) Ideal::refill(u, earlier);
    return u;
  }

  /// The energy, which is not conserved, is the kinetic and magnetic.
  HOST_DEVICE static Integrands integrands(const Values<double>& u) {
    Integrands sums = Ideal::integrands(
        State<double, kVariables + 1>::from([&](int n) { return u[n < 4 ? n : n - 1]; }));
    sums[kEnergyIntegrand] = sums[kEnergyIntegrand + 1] + sums[kEnergyIntegrand + 2];
    return sums;
  }

  HOST_DEVICE static bool changes_sign(int variable, int axis, Boundary wall) {
    return Ideal::changes_sign(variable < kField ? variable : variable + 1, axis, wall);
  }

 private:
  HOST_DEVICE static Ideal ideal() { return Ideal(1); }
};

}  // namespace dispatch
