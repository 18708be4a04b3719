#pragma once

#include "patches/table.hpp"
#include "physics/numerics/real.hpp"

namespace dispatch {

/// The normal velocity and the pressure on each face of a patch, half a substep ahead. The solver
/// leaves them in scratch for the internal energy. Both are uniform across a contact, so that keeps
/// its pressure, which it would not if it rode on the mass flux.
template <class Real, int Dimensions>
struct FaceGas {
  OnFaces<Real, Dimensions> velocity, pressure;

  FaceGas() = default;
  HOST_DEVICE FaceGas(const PatchTable& table, int scratch_slot)
      : velocity(table.on_faces<Real, Dimensions>(scratch_slot, table.first_face_velocity)),
        pressure(table.on_faces<Real, Dimensions>(scratch_slot, table.first_face_pressure)) {}

  HOST_DEVICE bool is_wanted() const { return velocity.data != nullptr; }

  /// From the predicted primitive states on both sides.
  template <class V, int Size>
  HOST_DEVICE void keep(int axis, const Int3& at, const State<V, Size>& below,
                        const State<V, Size>& above) const {
    constexpr int kPressure = 4;
    const V speed = V(0.5) * (below[1 + axis] + above[1 + axis]);
    store_to(&velocity.at(axis, at), speed);
    store_to(&pressure.at(axis, at), select(speed > V(0), below[kPressure], above[kPressure]));
  }
};

}  // namespace dispatch
