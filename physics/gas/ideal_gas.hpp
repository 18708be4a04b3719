// An ideal gas, with or without a magnetic field.
//   primitive: density, velocity (3), pressure, field (3)
//   conserved: density, momentum (3), total energy, field (3)
// In the frame of a face, the first component of each vector is along its normal.
#pragma once

#include <limits>

#include "patches/domain.hpp"
#include "patches/state.hpp"
#include "physics/integrands.hpp"
#include "physics/numerics/real.hpp"

namespace dispatch {

/// Places in a state, primitive or conserved. An isothermal gas has only the first two.
namespace in_gas {
constexpr int kDensity = 0, kVelocity = 1, kPressure = 4, kField = 5;
}  // namespace in_gas

template <class RealType, bool Magnetic>
struct IdealGas {
  using Real = RealType;
  using InSingle = IdealGas<float, Magnetic>;
  static constexpr bool kMagnetic = Magnetic;
  static constexpr bool kHyperbolic = true;
  static constexpr int kVariables = Magnetic ? 8 : 5;
  static constexpr int kDensity = in_gas::kDensity, kVelocity = in_gas::kVelocity;
  static constexpr int kPressure = in_gas::kPressure;  ///< The primitive variable that sets it.
  static constexpr int kEnergy = kPressure;
  static constexpr int kField = in_gas::kField;
  static constexpr unsigned kVectors = 1U << 1 | (Magnetic ? 1U << kField : 0);
  static constexpr const char* kParameter = "gamma";
  template <class V>
  using Values = State<V, kVariables>;

  Real gamma, gamma_less_one, inverse_gamma_less_one;

  HOST_DEVICE explicit IdealGas(double adiabatic_index)
      : gamma(static_cast<Real>(adiabatic_index)),
        gamma_less_one(static_cast<Real>(adiabatic_index - 1)),
        inverse_gamma_less_one(static_cast<Real>(1 / (adiabatic_index - 1))) {}

  /// The scalar product of the vectors that start at a[i] and b[j].
  template <class V>
  HOST_DEVICE static V dot(const Values<V>& a, int i, const Values<V>& b, int j) {
    // The first two terms can be exchanged without changing a bit, on the CPU.
    return multiply_add(a[i + 2], b[j + 2], multiply_add(a[i + 1], b[j + 1], product(a[i], b[j])));
  }

  /// B^2, from either kind of state.
  template <class V>
  HOST_DEVICE static V field_squared(const Values<V>& state) {
    if constexpr (Magnetic) {
      return dot(state, kField, state, kField);
    } else {
      return V(0);
    }
  }

  template <class V>
  HOST_DEVICE Values<V> primitive(const Values<V>& u) const {
    Values<V> w = u;
    const V volume = reciprocal(u[kDensity]);
    UNROLL
    for (int n = 1; n <= 3; ++n) w[n] = product(u[n], volume);
    V twice_rest = dot(w, 1, u, 1);
    if constexpr (Magnetic) twice_rest = twice_rest + field_squared(u);
    w[kPressure] = product(V(gamma_less_one), multiply_add(V(-0.5), twice_rest, u[kEnergy]));
    return w;
  }

  template <class V>
  HOST_DEVICE Values<V> conserved(const Values<V>& w) const {
    Values<V> u = w;
    UNROLL
    for (int n = 1; n <= 3; ++n) u[n] = w[kDensity] * w[n];
    u[kEnergy] = total_energy(w);
    return u;
  }

  template <class V>
  HOST_DEVICE V total_energy(const Values<V>& w) const {
    // Exchanging the two transverse components changes no bit.
    const V speed_squared = square(w[1]) + (square(w[2]) + square(w[3]));
    const V gas = w[kPressure] * inverse_gamma_less_one + V(0.5) * w[kDensity] * speed_squared;
    if constexpr (Magnetic) {
      return gas + V(0.5) * field_squared(w);
    } else {
      return gas;
    }
  }

  template <class V>
  HOST_DEVICE static V total_pressure(const Values<V>& w) {
    if constexpr (Magnetic) {
      return w[kPressure] + V(0.5) * field_squared(w);
    } else {
      return w[kPressure];
    }
  }

  template <class V>
  HOST_DEVICE static MaskOf<V> admissible(const Values<V>& w) {
    return w[kDensity] > V(0) && w[kPressure] > V(0);
  }

  template <class V>
  HOST_DEVICE static MaskOf<V> has_low_beta(const Values<V>& w) {
    return Magnetic ? w[kPressure] < V(0.5 * kLowBeta) * field_squared(w) : V(1) < V(0);
  }
  /// `steepest` is the largest half slope of each variable. Along a strong shock, a solver that
  /// keeps contacts sharp lets odd and even rows drift apart (Quirk 1994).
  template <class V>
  HOST_DEVICE static MaskOf<V> calls_for_hll(const Values<V>& w, const Values<V>& steepest,
                                             int dimensions) {
    return dimensions > 1 ? has_low_beta(w) || steepest[kPressure] > V(kShockSlope) * w[kPressure]
                          : has_low_beta(w);
  }
  /// The change in variable kPressure for a unit change in pressure.
  HOST_DEVICE static Real per_pressure() { return 1; }

  /// The speed of sound, or of the fast wave along the normal.
  template <class V>
  HOST_DEVICE V fast_speed(const Values<V>& w) const {
    const V volume = reciprocal(w[kDensity]);
    const V a2 = gamma * w[kPressure] * volume;
    if constexpr (Magnetic) {
      const V transverse = (square(w[kField + 1]) + square(w[kField + 2])) * volume;
      const V b2 = square(w[kField]) * volume + transverse;
      return sqrt(V(0.5) * (a2 + b2 + sqrt(square(b2 - a2) + V(4) * a2 * transverse)));
    } else {
      return sqrt(a2);
    }
  }

  /// The flow along the normal plus the fastest wave in any direction.
  template <class V>
  HOST_DEVICE V signal_speed(const Values<V>& w, const V& /*inverse_dx*/) const {
    V stiffness = product(V(gamma), w[kPressure]);
    if constexpr (Magnetic) stiffness = stiffness + field_squared(w);
    return abs(w[kVelocity]) + sqrt(product(stiffness, reciprocal(w[kDensity])));
  }

  /// A(w) dw, where w_t + A(w) w_x = 0. The terms in div B are left out: over all axes they cancel.
  template <class V>
  HOST_DEVICE Values<V> jacobian_times(const Values<V>& w, const Values<V>& dw) const {
    const V volume = reciprocal(w[kDensity]);
    Values<V> result = w[kVelocity] * dw;
    result[kDensity] = result[kDensity] + w[kDensity] * dw[kVelocity];
    result[kPressure] = result[kPressure] + gamma * w[kPressure] * dw[kVelocity];
    V total_pressure_change = dw[kPressure];
    if constexpr (Magnetic) {
      UNROLL
      for (int t = 1; t <= 2; ++t) {
        total_pressure_change = total_pressure_change + w[kField + t] * dw[kField + t];
        result[kVelocity + t] = result[kVelocity + t] - volume * w[kField] * dw[kField + t];
        result[kField + t] =
            result[kField + t] + w[kField + t] * dw[kVelocity] - w[kField] * dw[kVelocity + t];
      }
    }
    result[kVelocity] = result[kVelocity] + volume * total_pressure_change;
    return result;
  }

  /// The flux along the normal of gas in the state `w`, given its total energy and total pressure.
  template <class V>
  HOST_DEVICE static Values<V> flux(const Values<V>& w, const V& energy, const V& pressure) {
    const V mass = w[kDensity] * w[kVelocity];
    if constexpr (Magnetic) {
      const auto& [rho, u, v, vz, p, bx, by, bz] = w.values;
      return {mass,
              mass * u + pressure - bx * bx,
              mass * v - bx * by,
              mass * vz - bx * bz,
              (energy + pressure) * u - bx * (u * bx + v * by + vz * bz),
              V(0),
              by * u - bx * v,
              bz * u - bx * vz};
    } else {
      return {mass, mass * w[kVelocity] + pressure, mass * w[2], mass * w[3],
              (energy + pressure) * w[kVelocity]};
    }
  }
  template <class V>
  HOST_DEVICE Values<V> flux(const Values<V>& w) const {
    return flux(w, total_energy(w), total_pressure(w));
  }

  template <class V>
  HOST_DEVICE static V kinetic_energy(const Values<V>& u) {
    return V(0.5) * dot(reciprocal(u[kDensity]) * u, 1, u, 1);
  }
  template <class V>
  HOST_DEVICE static V kinetic_and_magnetic_energy(const Values<V>& u) {
    return kinetic_energy(u) + V(0.5) * field_squared(u);
  }

  /// The least that survives rounding in the total energy.
  template <class V>
  HOST_DEVICE static V least_internal_energy(const V& kinetic_and_magnetic) {
    return V(32 * std::numeric_limits<Real>::epsilon()) * kinetic_and_magnetic;
  }
  HOST_DEVICE Real internal_energy(const Values<Real>& w) const {
    return w[kPressure] * inverse_gamma_less_one;
  }

  /// Gives a cell that has run empty a little of its earlier gas. Momentum goes with the mass, or
  /// the speed of what is left would have no bound.
  template <int Size>
  HOST_DEVICE static void refill(State<Real, Size>& u, const State<Real, Size>& earlier) {
    UNROLL
    for (int n = 0; n <= 3; ++n) u[n] = Real(kRefilledShare) * earlier[n];
  }

  /// An admissible state near `u`. `earlier` is the same cell a substep before.
  HOST_DEVICE static Values<Real> floored(Values<Real> u, const Values<Real>& earlier) {
    if (u[kDensity] <= 0) {
      refill(u, earlier);
      u[kEnergy] =
          Real(kRefilledShare) * (earlier[kEnergy] - kinetic_and_magnetic_energy(earlier)) +
          kinetic_and_magnetic_energy(u);
    }
    const Real rest = kinetic_and_magnetic_energy(u);
    const Real least = least_internal_energy(rest);
    if (u[kEnergy] - rest < least)
      u[kEnergy] = rest + max(Real(kShareOfShortfall) * (rest - u[kEnergy]), least);
    return u;
  }

  HOST_DEVICE static Integrands integrands(const Values<double>& u) {
    return {u[kDensity], u[1], u[2], u[3], u[kEnergy], kinetic_energy(u), 0.5 * field_squared(u)};
  }

  HOST_DEVICE static bool changes_sign(int variable, int axis, Boundary wall) {
    if (variable < kField) return variable == 1 + axis;
    return (variable == kField + axis) == (wall == Boundary::reflect);
  }

 private:
  /// HLLD with upwinded EMFs is weakly unstable at a beta of 0.006, though not at 0.024.
  static constexpr double kLowBeta = 0.02;
  /// The change of pressure from a cell's centre to a face, as a share, that marks a strong shock.
  static constexpr double kShockSlope = 0.3;
  /// Little enough to add no mass worth noting, and enough to keep the signal speeds bounded.
  static constexpr double kRefilledShare = 0.01;
  /// A negative internal energy gives the scale of the error, so the floor follows it.
  static constexpr double kShareOfShortfall = 0.125;
};

}  // namespace dispatch
