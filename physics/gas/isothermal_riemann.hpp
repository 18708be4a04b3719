// Riemann solvers for an isothermal gas. It has no contact, so density and normal momentum are
// HLL's throughout the fan, and only the transverse variables jump within it (Mignone 2007).
#pragma once

#include "physics/gas/hlld.hpp"
#include "physics/gas/isothermal_gas.hpp"

namespace dispatch {

/// HLL with the shear wave restored.
template <class Gas, class V>
HOST_DEVICE State<V, 4> flux_hllc(const Gas& gas, const State<V, 4>& l, const State<V, 4>& r,
                                  const Fan<V>& fan) {
  const State<V, 4> hll = flux_hll(gas, l, r, fan);
  const State<V, 4> upwind = select(hll[0] >= V(0), l, r);
  return {hll[0], hll[1], hll[0] * upwind[2], hll[0] * upwind[3]};
}

/// The transverse jumps are those of the adiabatic solver, with one density on both sides.
template <class Gas, class V>
HOST_DEVICE State<V, 7> flux_hlld(const Gas& gas, const State<V, 7>& l, const State<V, 7>& r,
                                  const Fan<V>& fan) {
  const V bx = l[Gas::kField];
  const State<V, 7> hll = flux_hll(gas, l, r, fan);
  const V u_star = (fan.m_r * fan.s_l - fan.m_l * fan.s_r) * reciprocal(fan.m_r - fan.m_l);
  const State<V, 8> left = gas.with_pressure(l);
  const State<V, 8> right = gas.with_pressure(r);
  const V scale = Gas::Ideal::total_pressure(left) + Gas::Ideal::total_pressure(right);

  const auto on_left = u_star >= V(0);
  State<V, 8> w = hlld::outer_state_on<V>(on_left, left, right, fan, u_star, scale);
  const auto between_alfven_waves = w[in_gas::kDensity] * u_star * u_star < bx * bx;
  if (any(between_alfven_waves)) {
    const State<V, 8> far = hlld::outer_state_on<V>(!on_left, left, right, fan, u_star, scale);
    const V root = sqrt(w[in_gas::kDensity]);
    w = select(between_alfven_waves,
               hlld::inner_state(w, far, root, root, select(on_left, bx, -bx)), w);
  }
  w = select(fan.s_l >= V(0) || fan.s_r <= V(0), select(on_left, left, right), w);
  State<V, 7> flux = Gas::without_energy(Gas::Ideal::flux(w, V(0), V(0)));
  flux[0] = hll[0];
  flux[1] = hll[1];
  return flux;
}

}  // namespace dispatch
