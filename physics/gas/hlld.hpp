// The HLLD Riemann solver of Miyoshi & Kusano (2005), whose equation numbers the comments give.
// Both states must have the same normal field.
#pragma once

#include "physics/gas/riemann.hpp"

namespace dispatch {
namespace hlld {

/// The state between a fast wave of speed `s` and the Alfven wave behind it (43 to 47).
/// Its pressure is not used.
template <class V>
HOST_DEVICE State<V, 8> outer_state(const State<V, 8>& outside, const V& s, const V& m,
                                    const V& s_m, const V& p_total) {
  const auto& [rho, u, v, w, p, bx, by, bz] = outside.values;
  const V denominator = m * (s - s_m) - bx * bx;
  // Where the two waves coincide there is no transverse field, and nothing jumps.
  const auto distinct = abs(denominator) > V(1e-4) * p_total;
  const V inverse = reciprocal(denominator);
  const V kick = select(distinct, bx * (s_m - u) * inverse, V(0));
  const V gain = select(distinct, (m * (s - u) - bx * bx) * inverse, V(1));
  return {m * reciprocal(s - s_m), s_m, v - kick * by, w - kick * bz, p, bx, gain * by, gain * bz};
}

/// The transverse part of v . B.
template <class V>
HOST_DEVICE V transverse_work(const State<V, 8>& w) {
  const auto& [rho, u, v, vz, p, bx, by, bz] = w.values;
  return v * by + vz * bz;
}

/// The state between the Alfven waves (59 to 62), from the outer states on the face's side of the
/// contact and on the other, and the square roots of their densities. `bx` is the normal field if
/// the near side is the left, and otherwise its negative.
template <class V>
HOST_DEVICE State<V, 8> inner_state(const State<V, 8>& near, const State<V, 8>& far,
                                    const V& root_near, const V& root_far, const V& bx) {
  const V inverse = reciprocal(root_near + root_far);
  State<V, 8> inner = near;
  UNROLL
  for (int t = 0; t < 2; ++t) {
    const int v = in_gas::kVelocity + 1 + t;
    const int b = in_gas::kField + 1 + t;
    inner[v] =
        (root_near * near[v] + root_far * far[v] + flip_sign(far[b] - near[b], bx)) * inverse;
    inner[b] = (root_near * far[b] + root_far * near[b] +
                root_near * root_far * flip_sign(far[v] - near[v], bx)) *
               inverse;
  }
  return inner;
}

/// The outer state on the left of the contact, or on its right.
template <class V>
HOST_DEVICE State<V, 8> outer_state_on(const MaskOf<V>& left, const State<V, 8>& l,
                                       const State<V, 8>& r, const Fan<V>& fan, const V& s_m,
                                       const V& p_total) {
  return outer_state(select(left, l, r), select(left, fan.s_l, fan.s_r),
                     select(left, fan.m_l, fan.m_r), s_m, p_total);
}

}  // namespace hlld

/// Finds the one state that lies on the face and takes its flux, which by the jump conditions is
/// the paper's equation 66.
template <class Gas, class V>
HOST_DEVICE State<V, 8> flux_hlld(const Gas& gas, const State<V, 8>& l, const State<V, 8>& r,
                                  const Fan<V>& fan) {
  const V bx = l[Gas::kField];
  const V p_l = Gas::total_pressure(l);
  const V p_r = Gas::total_pressure(r);
  const V s_m = contact_speed(fan, l[in_gas::kVelocity], r[in_gas::kVelocity], p_l, p_r);  // (38)
  const V p_star = V(0.5) * ((p_l + fan.m_l * (s_m - l[in_gas::kVelocity])) +
                             (p_r + fan.m_r * (s_m - r[in_gas::kVelocity])));

  const auto on_left = s_m >= V(0);
  const State<V, 8> outside = select(on_left, l, r);
  const V s = select(on_left, fan.s_l, fan.s_r);
  const V p = select(on_left, p_l, p_r);
  const V e = gas.total_energy(outside);
  const V u = outside[in_gas::kVelocity];
  State<V, 8> w = hlld::outer_state_on<V>(on_left, l, r, fan, s_m, p_star);
  const V work = bx * (u - s_m) + hlld::transverse_work(outside) - hlld::transverse_work(w);
  V energy = ((s - u) * e - p * u + p_star * s_m + bx * work) * reciprocal(s - s_m);  // (48)

  const auto between_alfven_waves = w[in_gas::kDensity] * s_m * s_m < bx * bx;  // (51)
  if (any(between_alfven_waves)) {
    const State<V, 8> far = hlld::outer_state_on<V>(!on_left, l, r, fan, s_m, p_star);
    const V root = sqrt(w[in_gas::kDensity]);
    const V oriented = select(on_left, bx, -bx);
    const State<V, 8> inner =
        hlld::inner_state(w, far, root, sqrt(far[in_gas::kDensity]), oriented);
    const V lost = flip_sign(hlld::transverse_work(w) - hlld::transverse_work(inner), oriented);
    energy = select(between_alfven_waves, energy - root * lost, energy);  // (63)
    w = select(between_alfven_waves, inner, w);
  }

  const auto supersonic = fan.s_l >= V(0) || fan.s_r <= V(0);
  if (any(supersonic)) {
    return Gas::flux(select(supersonic, outside, w), select(supersonic, e, energy),
                     select(supersonic, p, p_star));
  }
  return Gas::flux(w, energy, p_star);
}

}  // namespace dispatch
