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

template <class RealType, bool Magnetic>
struct IdealGas {
  using Real = RealType;
  static constexpr bool kMagnetic = Magnetic;
  static constexpr bool kHyperbolic = true;
  static constexpr int kVariables = Magnetic ? 8 : 5;
  static constexpr int kEnergy = 4;
  static constexpr int kPressure = 4;  ///< The primitive variable that sets the pressure.
  static constexpr int kField = 5;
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
    const V volume = reciprocal(u[0]);
    UNROLL
    for (int n = 1; n <= 3; ++n) w[n] = product(u[n], volume);
    V twice_ordered = dot(w, 1, u, 1);
    if constexpr (Magnetic) twice_ordered = twice_ordered + field_squared(u);
    w[4] = product(V(gamma_less_one), multiply_add(V(-0.5), twice_ordered, u[4]));
    return w;
  }

  template <class V>
  HOST_DEVICE Values<V> conserved(const Values<V>& w) const {
    Values<V> u = w;
    UNROLL
    for (int n = 1; n <= 3; ++n) u[n] = w[0] * w[n];
    u[4] = total_energy(w);
    return u;
  }

  template <class V>
  HOST_DEVICE V total_energy(const Values<V>& w) const {
    // Exchanging the two transverse components changes no bit.
    const V speed_squared = square(w[1]) + (square(w[2]) + square(w[3]));
    const V gas = w[4] * inverse_gamma_less_one + V(0.5) * w[0] * speed_squared;
    if constexpr (Magnetic) {
      return gas + V(0.5) * field_squared(w);
    } else {
      return gas;
    }
  }

  template <class V>
  HOST_DEVICE static V total_pressure(const Values<V>& w) {
    if constexpr (Magnetic) {
      return w[4] + V(0.5) * field_squared(w);
    } else {
      return w[4];
    }
  }

  template <class V>
  HOST_DEVICE static MaskOf<V> admissible(const Values<V>& w) {
    return w[0] > V(0) && w[4] > V(0);
  }

  /// HLLD with upwinded edge fields is weakly unstable at a beta of 0.006, though not at 0.024.
  template <class V>
  HOST_DEVICE static MaskOf<V> has_low_beta(const Values<V>& w) {
    return Magnetic ? w[4] < V(0.01) * field_squared(w) : V(1) < V(0);
  }
  /// `steepest` is the largest half slope of each variable. Along a strong shock, a solver that
  /// keeps contacts sharp lets odd and even rows drift apart (Quirk 1994).
  template <class V>
  HOST_DEVICE static MaskOf<V> calls_for_hll(const Values<V>& w, const Values<V>& steepest,
                                             int dimensions) {
    return dimensions > 1 ? has_low_beta(w) || steepest[4] > V(0.3) * w[4] : has_low_beta(w);
  }
  /// The change in variable kPressure for a unit change in pressure.
  HOST_DEVICE static Real per_pressure() { return 1; }

  /// The speed of sound, or of the fast wave along the normal.
  template <class V>
  HOST_DEVICE V fast_speed(const Values<V>& w) const {
    const V volume = reciprocal(w[0]);
    const V a2 = gamma * w[4] * volume;
    if constexpr (Magnetic) {
      const V transverse = (square(w[6]) + square(w[7])) * volume;
      const V b2 = square(w[5]) * volume + transverse;
      return sqrt(V(0.5) * (a2 + b2 + sqrt(square(b2 - a2) + V(4) * a2 * transverse)));
    } else {
      return sqrt(a2);
    }
  }

  /// The flow along the normal plus the fastest wave in any direction.
  template <class V>
  HOST_DEVICE V signal_speed(const Values<V>& w, const V& /*inverse_dx*/) const {
    V stiffness = product(V(gamma), w[4]);
    if constexpr (Magnetic) stiffness = stiffness + field_squared(w);
    return abs(w[1]) + sqrt(product(stiffness, reciprocal(w[0])));
  }

  /// A(w) dw, where w_t + A(w) w_x = 0. The terms in div B are left out: over all axes they cancel.
  template <class V>
  HOST_DEVICE Values<V> jacobian_times(const Values<V>& w, const Values<V>& dw) const {
    const V volume = reciprocal(w[0]);
    Values<V> result = w[1] * dw;
    result[0] = result[0] + w[0] * dw[1];
    result[4] = result[4] + gamma * w[4] * dw[1];
    V total_pressure_change = dw[4];
    if constexpr (Magnetic) {
      UNROLL
      for (int t = 1; t <= 2; ++t) {
        total_pressure_change = total_pressure_change + w[kField + t] * dw[kField + t];
        result[1 + t] = result[1 + t] - volume * w[kField] * dw[kField + t];
        result[kField + t] = result[kField + t] + w[kField + t] * dw[1] - w[kField] * dw[1 + t];
      }
    }
    result[1] = result[1] + volume * total_pressure_change;
    return result;
  }

  /// The flux along the normal of gas in the state `w`, given its total energy and total pressure.
  template <class V>
  HOST_DEVICE static Values<V> flux(const Values<V>& w, const V& energy, const V& pressure) {
    const V mass = w[0] * w[1];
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
      return {mass, mass * w[1] + pressure, mass * w[2], mass * w[3], (energy + pressure) * w[1]};
    }
  }
  template <class V>
  HOST_DEVICE Values<V> flux(const Values<V>& w) const {
    return flux(w, total_energy(w), total_pressure(w));
  }

  template <class V>
  HOST_DEVICE static V kinetic_energy(const Values<V>& u) {
    return V(0.5) * dot(reciprocal(u[0]) * u, 1, u, 1);
  }
  template <class V>
  HOST_DEVICE static V ordered_energy(const Values<V>& u) {
    return kinetic_energy(u) + V(0.5) * field_squared(u);
  }

  /// The thermal energy that survives rounding beside an ordered one.
  template <class V>
  HOST_DEVICE static V least_heat(const V& ordered) {
    return V(32 * std::numeric_limits<Real>::epsilon()) * ordered;
  }
  HOST_DEVICE Real internal_energy(const Values<Real>& w) const {
    return w[kPressure] * inverse_gamma_less_one;
  }

  /// Gives a cell that has run empty a little of its earlier gas. Momentum goes with the mass, or
  /// the speed of what is left would have no bound.
  template <int Size>
  HOST_DEVICE static void refill(State<Real, Size>& u, const State<Real, Size>& earlier) {
    UNROLL
    for (int n = 0; n <= 3; ++n) u[n] = Real(0.01) * earlier[n];
  }

  /// An admissible state near `u`. `earlier` is the same cell a substep before.
  HOST_DEVICE static Values<Real> floored(Values<Real> u, const Values<Real>& earlier) {
    if (u[0] <= 0) {
      refill(u, earlier);
      u[4] = Real(0.01) * (earlier[4] - ordered_energy(earlier)) + ordered_energy(u);
    }
    // The shortfall gives the scale of the error.
    const Real ordered = ordered_energy(u);
    const Real least = least_heat(ordered);
    if (u[4] - ordered < least) u[4] = ordered + max(Real(0.125) * (ordered - u[4]), least);
    return u;
  }

  HOST_DEVICE static Integrands integrands(const Values<double>& u) {
    return {u[0], u[1], u[2], u[3], u[4], kinetic_energy(u), 0.5 * field_squared(u)};
  }

  HOST_DEVICE static bool changes_sign(int variable, int axis, Boundary wall) {
    if (variable < kField) return variable == 1 + axis;
    return (variable == kField + axis) == (wall == Boundary::reflect);
  }
};

}  // namespace dispatch
