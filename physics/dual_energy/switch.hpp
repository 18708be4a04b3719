// Whether the total energy of a cell tells its internal energy. Only differences of velocity enter,
// so that the choice is the same in any frame, as far as rounding and the grid's diffusion allow.
// V is a number or a SIMD pack.
#pragma once

#include "patches/near_cells.hpp"
#include "physics/gas/stored_gas.hpp"
#include "physics/numerics/slopes.hpp"

namespace dispatch {

/// The density and the velocity of a cell.
template <class V>
struct Motion {
  V density;
  State<V, 3> velocity;

  template <int Size>
  HOST_DEVICE static Motion of_primitive(const State<V, Size>& w) {
    return {w[0], {w[1], w[2], w[3]}};
  }
  template <int Size>
  HOST_DEVICE static Motion of_conserved(const State<V, Size>& u) {
    return {u[0], reciprocal(u[0]) * State<V, 3>{u[1], u[2], u[3]}};
  }
};

/// Mixing the two turns up to half of this into internal energy.
template <class V>
HOST_DEVICE V energy_of_mixing(const Motion<V>& a, const Motion<V>& b) {
  return min(a.density, b.density) *
         sum_over_axes<3>([&](int axis) { return square(a.velocity[axis] - b.velocity[axis]); });
}

/// A cell is warm if its own internal energy or this exceeds its energy of mixing, some tenth of
/// which is the truncation error of the kinetic energy. From the least and the largest internal
/// energy of its neighbours: less will do where that jumps, as at a shock.
template <class V>
HOST_DEVICE V warmth_around(const V& coldest, const V& warmest) {
  const V jump = V(4);
  return select(warmest > jump * coldest, jump * warmest, warmest);
}

/// Whether the normal velocities on both sides of a cell converge enough for `is_shock`. A step far
/// under the other differences of velocity is the truncation error of a smooth flow.
template <class V>
HOST_DEVICE MaskOf<V> converges(const V& density, const V& below, const V& above, const V& mixing) {
  return below > above && !(V(4) * density * square(below - above) < mixing);
}

/// Whether a shock forms among five cells in a row, however cold the gas: the normal velocities
/// converge in a step rather than a ramp. The grid smears a front that crosses it fast, so there
/// less will do, once gas has piled up.
template <class V>
HOST_DEVICE MaskOf<V> is_shock(const std::array<V, 5>& density, const std::array<V, 5>& velocity,
                               const V& mixing) {
  constexpr RealOf<V> kLeastSharpness = 0.55, kLeastPileUp = 2.5;
  const V inner = velocity[1] - velocity[3];
  const V outer = abs(velocity[0] - velocity[1]) + abs(velocity[3] - velocity[4]);
  const V sharpness = V(1) - outer * reciprocal(inner);  // 0 in a ramp, and 1 in a step.
  const MaskOf<V> piled_up =
      max(density[2], max(density[0], density[4])) > V(kLeastPileUp) * min(density[0], density[4]);
  const V smearing = select(piled_up, V(1) + abs(velocity[2]) * reciprocal(inner), V(1));
  return inner > outer && converges(density[2], velocity[1], velocity[3], mixing) &&
         square(sharpness) * smearing > V(kLeastSharpness * kLeastSharpness);
}

/// A function that gives each variable of a cell, or of the pack that begins there.
template <class V, class Shape>
HOST_DEVICE auto stored_at(const Views<Shape>& views, int edge, const Int3& at) {
  return [cells = NearCells<RealOf<V>, kLanesOf<V>>(views, edge, at)](int variable) {
    std::array<RealOf<V>, kLanesOf<V> + kHalo> room;
    return load_as<V>(cells.row(variable, room));
  };
}

/// Whether there `is_shock` along one axis through the cell `at`.
template <class V, class Shape>
HOST_DEVICE MaskOf<V> is_shock_along(int axis, const Views<Shape>& views, int edge, const Int3& at,
                                     const V& mixing) {
  std::array<V, 5> densities, velocities;
  UNROLL
  for (int n = 0; n < 5; ++n) {
    const auto stored = stored_at<V>(views, edge, moved(at, axis, n - 2));
    densities[n] = stored(stored_gas::kDensity);
    velocities[n] = stored(stored_gas::kMomentum + axis) * reciprocal(densities[n]);
  }
  return is_shock(densities, velocities, mixing);
}

/// The total energy that goes with an internal one.
template <class V>
HOST_DEVICE V total_with(const V& kinetic_and_magnetic, const V& internal) {
  return kinetic_and_magnetic +
         max(internal, stored_gas::Gas<V>::least_internal_energy(kinetic_and_magnetic));
}

/// A cell's two accounts of its internal energy: the total less the rest, and the one it carries.
template <class V>
class Energies {
  using Gas = stored_gas::Gas<V>;

 public:
  V total, carried;

  HOST_DEVICE Energies(const Layout& layout, const stored_gas::Conserved<V>& u,
                       const V& internal_energy)
      : total(u[stored_gas::kEnergy]),
        carried(internal_energy),
        kinetic_and_magnetic_(Gas::kinetic_and_magnetic_energy(u)),
        magnetic_(V(0.5) * Gas::field_squared(u)),
        rounding_(layout.mixed ? std::numeric_limits<float>::epsilon()
                               : std::numeric_limits<RealOf<V>>::epsilon()),
        is_sound_(u[stored_gas::kDensity] > V(0) && total == total) {}

  HOST_DEVICE V from_total() const { return total - kinetic_and_magnetic_; }
  /// A failure must stay one.
  HOST_DEVICE MaskOf<V> is_sound() const { return is_sound_; }
  HOST_DEVICE MaskOf<V> disagree() const {
    return is_sound_ &&
           !(from_total() == carried || total_with(kinetic_and_magnetic_, carried) == total);
  }
  /// Rounding, and the field's own errors, must leave some digits of the internal energy.
  HOST_DEVICE MaskOf<V> total_resolves_it() const {
    constexpr RealOf<V> kLeastShareOfMagnetic = 0.01;
    constexpr RealOf<V> kLeastRoundings = 4096;
    return from_total() > V(kLeastShareOfMagnetic) * magnetic_ &&
           from_total() > V(kLeastRoundings * rounding_) * total;
  }

  /// Makes them agree. A second call changes nothing.
  HOST_DEVICE void reconcile(const MaskOf<V>& warm) {
    const MaskOf<V> differ = disagree();
    const MaskOf<V> by_total = !(carried > V(0)) || (warm && total_resolves_it());
    const V by_carried = total_with(kinetic_and_magnetic_, carried);
    carried = select(differ && by_total,
                     max(from_total(), Gas::least_internal_energy(kinetic_and_magnetic_)), carried);
    total = select(differ && !by_total, by_carried, total);
  }

 private:
  V kinetic_and_magnetic_, magnetic_;
  RealOf<V> rounding_;  ///< Of the fluxes.
  MaskOf<V> is_sound_;
};

}  // namespace dispatch
