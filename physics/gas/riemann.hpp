// Approximate Riemann solvers. Each takes two primitive states in the frame of a face.
#pragma once

#include "physics/gas/ideal_gas.hpp"
#include "physics/numerics/godunov.hpp"

namespace dispatch {

/// The outermost waves (Davis 1988), and the mass that crosses each per unit time.
template <class V>
struct Fan {
  V s_l, s_r, m_l, m_r;
};

template <class Gas, class V, int Size>
HOST_DEVICE Fan<V> outer_waves(const Gas& gas, const State<V, Size>& l, const State<V, Size>& r) {
  const V c_l = gas.fast_speed(l);
  const V c_r = gas.fast_speed(r);
  const V s_l = min(l[in_gas::kVelocity] - c_l, r[in_gas::kVelocity] - c_r);
  const V s_r = max(l[in_gas::kVelocity] + c_l, r[in_gas::kVelocity] + c_r);
  return {s_l, s_r, l[in_gas::kDensity] * (s_l - l[in_gas::kVelocity]),
          r[in_gas::kDensity] * (s_r - r[in_gas::kVelocity])};
}

/// Harten, Lax & van Leer (1983): one state between the outer waves.
template <class Gas, class V, int Size>
HOST_DEVICE State<V, Size> flux_hll(const Gas& gas, const State<V, Size>& l,
                                    const State<V, Size>& r, const Fan<V>& fan) {
  // Widening the fan to include the face covers both supersonic cases without a branch.
  const V s_l = min(fan.s_l, V(0));
  const V s_r = max(fan.s_r, V(0));
  const State<V, Size> jump = gas.conserved(r) - gas.conserved(l);
  return reciprocal(s_r - s_l) * (s_r * gas.flux(l) - s_l * gas.flux(r) + s_l * s_r * jump);
}

/// Speed of the contact, across which total pressure and normal velocity are constant.
template <class V>
HOST_DEVICE V contact_speed(const Fan<V>& fan, const V& u_l, const V& u_r, const V& p_l,
                            const V& p_r) {
  return ((p_r - p_l) + (fan.m_l * u_l - fan.m_r * u_r)) * reciprocal(fan.m_l - fan.m_r);
}

/// Toro, Spruce & Speares (1994): HLL with the contact restored.
template <class Gas, class V>
HOST_DEVICE State<V, 5> flux_hllc(const Gas& gas, const State<V, 5>& l, const State<V, 5>& r,
                                  const Fan<V>& fan) {
  const V s_m = contact_speed(fan, l[in_gas::kVelocity], r[in_gas::kVelocity], l[in_gas::kPressure],
                              r[in_gas::kPressure]);
  const auto on_left = s_m >= V(0);
  const State<V, 5> w = select(on_left, l, r);
  const V s = select(on_left, fan.s_l, fan.s_r);
  const V m = select(on_left, fan.m_l, fan.m_r);
  // In supersonic flow the face sees the outer state, which the jump conditions give for u* = u.
  const V u_star = select(fan.s_l < V(0) && fan.s_r > V(0), s_m, w[in_gas::kVelocity]);
  const V p_star = w[in_gas::kPressure] + m * (u_star - w[in_gas::kVelocity]);
  const V inverse_gap = reciprocal(s - u_star);
  const V e_star = ((s - w[in_gas::kVelocity]) * gas.total_energy(w) -
                    w[in_gas::kPressure] * w[in_gas::kVelocity] + p_star * u_star) *
                   inverse_gap;
  return Gas::flux(State<V, 5>{m * inverse_gap, u_star, w[2], w[3], p_star}, e_star, p_star);
}

}  // namespace dispatch
