// The internal energy's own equation, de/dt + div(e v) = -p div v. V is a number or a SIMD pack.
#pragma once

#include "patches/table.hpp"
#include "physics/numerics/coupled_fields.hpp"
#include "physics/numerics/real.hpp"

namespace dispatch {

/// The normal velocity and the pressure on a face, half a substep ahead. Both are uniform across a
/// contact, so that keeps its pressure, which it would not if the energy rode on the mass flux.
template <class V>
struct GasOnFace {
  V velocity, pressure;

  /// From the predicted primitive states on both sides.
  template <int Size>
  HOST_DEVICE static GasOnFace between(int axis, const State<V, Size>& below,
                                       const State<V, Size>& above) {
    constexpr int kPressure = 4;
    const V velocity = V(0.5) * (below[1 + axis] + above[1 + axis]);
    return {velocity, select(velocity > V(0), below[kPressure], above[kPressure])};
  }

  /// Of internal energy, and of volume.
  HOST_DEVICE State<V, 2> fluxes(const V& inverse_gamma_less_one) const {
    return {product(velocity, pressure * inverse_gamma_less_one), velocity};
  }
};

/// `outflow` is what those fluxes take from a cell in a substep.
template <class V>
HOST_DEVICE V advanced_internal_energy(const V& before, const State<V, 2>& outflow,
                                       const V& gamma_less_one) {
  // Half of the work comes before the fluxes, and half after them: a factor of exp(x) each. This
  // is that to second order, and positive for any x.
  const V x = V(-0.5) * gamma_less_one * outflow[1];
  const V growth = V(1) + abs(x) * (V(1) + V(0.5) * abs(x));
  const V factor = select(x < V(0), reciprocal(growth), growth);
  constexpr RealOf<V> kLeastShareLeft = 0.01;
  return max(factor * (factor * before - outflow[0]), V(kLeastShareLeft) * before);
}

/// The gas on each face of a patch, which the solver leaves in scratch unless it advances the
/// internal energy itself.
template <class Real, int Dimensions>
struct FaceGas {
  OnFaces<Real, Dimensions> velocity, pressure;

  FaceGas() = default;
  HOST_DEVICE FaceGas(const PatchTable& table, int scratch_slot, const CoupledFields& fields)
      : velocity(table.on_faces<Real, Dimensions>(scratch_slot, fields.face_velocity)),
        pressure(table.on_faces<Real, Dimensions>(scratch_slot, fields.face_pressure)) {}

  HOST_DEVICE bool is_wanted() const { return velocity.data != nullptr; }

  template <class V, int Size>
  HOST_DEVICE void keep(int axis, const Int3& at, const State<V, Size>& below,
                        const State<V, Size>& above) const {
    const auto gas = GasOnFace<V>::between(axis, below, above);
    store_to(&velocity.at(axis, at), gas.velocity);
    store_to(&pressure.at(axis, at), gas.pressure);
  }
  template <class V>
  HOST_DEVICE GasOnFace<V> read(int axis, const Int3& at) const {
    return {load_as<V>(&velocity.at(axis, at)), load_as<V>(&pressure.at(axis, at))};
  }
};

}  // namespace dispatch
