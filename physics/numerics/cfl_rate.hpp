// What follows from the equations and the mesh, whatever the scheme.
#pragma once

#include <limits>

#include "patches/table.hpp"
#include "physics/numerics/face_frame.hpp"
#include "physics/numerics/real.hpp"

namespace dispatch {

template <class Equations, int Dimensions>
using ShapeOf =
    Shape<typename Equations::Real, Equations::kVariables, Dimensions, Equations::kMagnetic>;

/// For kernels that learn the dimensions from the layout, so that one copy of them serves all.
template <class Equations>
using AnyShapeOf = ShapeOf<Equations, 3>;

/// A state of a gas begins with its density and velocity. Only a gas feels gravity or carries
/// scalars.
template <class Equations>
concept GasLike = requires {
  Equations::kPressure;
};
template <class Equations>
concept Adiabatic = GasLike<Equations> && Equations::kEnergy >= 0;

template <class Mask, class V, int Size>
HOST_DEVICE State<V, Size> select(const Mask& mask, const State<V, Size>& then,
                                  const State<V, Size>& otherwise) {
  return State<V, Size>::from([&](int n) { return select(mask, then[n], otherwise[n]); });
}

/// A stored variable at the centres of the cells from `at` on.
template <class V, class Real>
HOST_DEVICE V centred(const Block<Real>& state, int variable, const Int3& at, int face_axis) {
  const Real* lower = &state.at(variable, at, face_axis);
  if (face_axis == kCellCentred) return load_as<V>(lower);
  return between_faces(load_as<V>(lower), load_as<V>(lower + state.step(face_axis)));
}

/// A patch's substep and cell size.
template <class Real>
struct Spacing {
  std::array<Real, 3> dt_over_dx, inverse_dx;

  HOST_DEVICE static Spacing of(const PatchTable& table, const PatchRecord& record) {
    Spacing spacing{};
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double inverse_dx = table.inverse_dx(record, axis);
      spacing.inverse_dx[axis] = static_cast<Real>(inverse_dx);
      spacing.dt_over_dx[axis] = static_cast<Real>(table.dt(record) * inverse_dx);
    }
    return spacing;
  }
};

template <class Equations, class V, int Size>
HOST_DEVICE V signal_speed(const Equations& equations, const State<V, Size>& w, int axis,
                           const V& inverse_dx) {
  return equations.signal_speed(to_face_frame<Equations>(w, axis), inverse_dx);
}

/// The Courant number per unit time, of a primitive state. Infinite for one that cannot be
/// advanced, so that a maximum cannot lose a NaN.
template <int Dimensions, class Equations, class V, int Size, class Real>
HOST_DEVICE V cfl_rate(const Equations& equations, const State<V, Size>& w,
                       const std::array<Real, 3>& inverse_dx) {
  const V infinity = std::numeric_limits<Real>::infinity();
  V sum = V(0);
  UNROLL
  for (int axis = 0; axis < Dimensions; ++axis) {
    const V along = inverse_dx[axis];
    sum = multiply_add(signal_speed(equations, w, axis, along), along, sum);
  }
  return select(equations.admissible(w) && sum < infinity, sum, infinity);
}

/// For `cfl_rate` in three dimensions: 0 along an unused axis.
template <class Real>
HOST_DEVICE std::array<Real, 3> inverse_dx_of(const PatchTable& table, const PatchRecord& record) {
  const auto along = [&](int axis) {
    return static_cast<Real>(axis < table.layout.dimensions ? table.inverse_dx(record, axis) : 0);
  };
  return {along(0), along(1), along(2)};
}

}  // namespace dispatch
