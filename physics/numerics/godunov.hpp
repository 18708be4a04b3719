// A one-step Godunov scheme: a predictor gives the states on each face, a Riemann solver the flux
// there, and the fluxes the new state. V is a float, a double or a SIMD pack.
#pragma once

#include "physics/integrands.hpp"
#include "physics/numerics/muscl_hancock.hpp"
#include "physics/numerics/parabolic.hpp"

namespace dispatch {

template <class Equations, class V, int Size, class Real>
HOST_DEVICE State<V, Size> flux_along(int axis, const Equations& equations,
                                      const State<V, Size>& left, const State<V, Size>& right,
                                      const Spacing<Real>& spacing) {
  return from_face_frame<Equations>(
      equations.face_flux(to_face_frame<Equations>(left, axis),
                          to_face_frame<Equations>(right, axis), V(spacing.inverse_dx[axis])),
      axis);
}

/// `outflow(axis)` is the flux through the upper face less that through the lower. Variables that
/// live on faces are left to constrained transport.
template <int Dimensions, class V, int Size, class Outflow, class Real>
HOST_DEVICE State<V, Size> updated_cell(const State<V, Size>& u, const Outflow& outflow,
                                        const Spacing<Real>& spacing) {
  return u - sum_over_axes<Dimensions>(
                 [&](int axis) { return V(spacing.dt_over_dx[axis]) * outflow(axis); });
}

/// The state is stored and updated as `StoredEquations` have it. In mixed precision, the predictor
/// and the Riemann solver work with `FluxEquations`: the same ones in single.
template <class StoredEquations, int Dimensions, template <class, int> class Method = MusclHancock,
          class FluxEquations = StoredEquations>
struct Godunov {
  using Equations = StoredEquations;
  using Shape = ShapeOf<Equations, Dimensions>;
  using Real = typename Equations::Real;
  using Flux = typename FluxEquations::Real;
  using FluxValues = State<Flux, Equations::kVariables>;
  using Predictor = Method<FluxEquations, Dimensions>;
  using CellProfile = typename Predictor::template CellProfile<Flux>;
  static constexpr bool kMixed = !std::is_same_v<Real, Flux>;
  static constexpr int kReach = Predictor::kReach;
  /// The program holds GPU kernels only for this kind. NVRTC compiles the others.
  static constexpr bool kIsPlain = kReach == 1 && !kMixed;

  struct Unused {};
  Predictor predictor;
  std::conditional_t<kMixed, Equations, Unused> in_double;

  /// From SolverSettings, which NVRTC cannot read.
  template <class Settings>
  static Godunov of(const Settings& settings) {
    const Predictor predictor{FluxEquations(settings), static_cast<Flux>(settings.steepness())};
    if constexpr (kMixed) {
      return {predictor, Equations(settings)};
    } else {
      return {predictor, {}};
    }
  }

  HOST_DEVICE const Equations& equations() const {
    if constexpr (kMixed) {
      return in_double;
    } else {
      return predictor.equations;
    }
  }

  /// A kernel compiled for the default limiter and Riemann solver has less to do.
  bool has_default_choices() const {
    return predictor.steepness == 1 && equations().has_default_choices();
  }
  HOST_DEVICE Godunov with_default_choices() const {
    return {{predictor.equations.with_default_choices(), 1}, in_double};
  }

  /// For the predictor. It is rounded last, so that cold gas keeps its pressure.
  HOST_DEVICE FluxValues primitive(const Cell<Shape>& cell) const {
    return converted<Flux>(equations().primitive(cell.centred()));
  }

  /// A profile without slopes, whose faces get the most diffusive flux that the equations have.
  HOST_DEVICE static CellProfile first_order(const FluxValues& w, const Cell<Shape>& cell) {
    CellProfile profile{};
    for (FluxValues& middle : profile.middles) middle = w;
    if constexpr (Shape::kFaces > 1) {
      profile.electric_field = electric_field(w, [](int, int) { return Flux(0); });
    }
    for (int axis = 0; axis < Shape::kFaces; ++axis) {
      profile.normal_fields[axis] = {static_cast<Flux>(cell.face(axis, 0)),
                                     static_cast<Flux>(cell.face(axis, 1))};
    }
    if constexpr (GasLike<Equations>) request_hll<Flux>(profile, true);
    return profile;
  }
};

}  // namespace dispatch
