// The MUSCL-Hancock scheme (Toro 2009, section 14.4), cell by cell and face by face, for any
// equations. V is a float, a double or a SIMD pack. docs/adding-a-solver.md lists what
// `Equations` must provide.
#pragma once

#include "physics/gravity/hydrostatic.hpp"
#include "physics/integrands.hpp"
#include "physics/numerics/cfl_rate.hpp"
#include "physics/numerics/constrained_transport.hpp"
#include "physics/numerics/hll_request.hpp"
#include "physics/numerics/slopes.hpp"

namespace dispatch {

template <class Equations>
concept LimitsDensitySlope = requires {
  requires Equations::kLargestDensityDrop < 1;
};

template <class Equations, int Dimensions>
struct MusclHancock {
  using Shape = ShapeOf<Equations, Dimensions>;
  using Real = typename Equations::Real;
  template <class V>
  using Values = State<V, Equations::kVariables>;
  template <class V>
  using CellProfile = Profile<V, Equations::kVariables, Dimensions, Shape::kFaces>;

  Equations equations;
  Real steepness = 1;

  /// A kernel compiled for the default limiter and Riemann solver has less to do.
  bool has_default_choices() const { return steepness == 1 && equations.has_default_choices(); }
  HOST_DEVICE MusclHancock with_default_choices() const {
    return {equations.with_default_choices(), 1};
  }

  /// `neighbour(axis, side)` gives the primitive state next to `w`, and `normal_slope(axis, side,
  /// n)` the `normal_half_slope` of field component n there; side 0 is the cell itself.
  /// `gravity` is like Accelerations. `on_flattening(mask)` is told of cells that must drop to
  /// first order.
  template <class V, class Neighbour, class NormalSlope, class Gravity, class OnFlattening>
  HOST_DEVICE CellProfile<V> predict(const Values<V>& w, const Neighbour& neighbour,
                                     const NormalSlope& normal_slope, const Gravity& gravity,
                                     const Spacing<Real>& spacing,
                                     const OnFlattening& on_flattening) const {
    CellProfile<V> profile{w, {}, {}, {}};
    if constexpr (Equations::kHyperbolic) {
      std::array<State<V, 3>, 3> field_changes{};
      UNROLL
      for (int axis = 0; axis < Dimensions; ++axis) {
        find_slopes(profile, neighbour(axis, -1), w, neighbour(axis, 1), axis, gravity, spacing);
        if constexpr (Equations::kMagnetic) {
          const auto field = predict_normal_field<Dimensions>(axis, w, neighbour, normal_slope,
                                                              spacing.dt_over_dx);
          profile.half_slopes[axis][Shape::face_variable(axis)] = normal_slope(axis, 0, axis);
          profile.normal_fields[axis] = field.on_faces;
          field_changes[axis] = field.change_across;
        }
      }
      const auto loss = [&](int axis) {
        return V(spacing.dt_over_dx[axis]) * transport(w, profile, axis);
      };
      profile.centre = profile.centre - sum_over_axes<Dimensions>(loss);
      if constexpr (kHasEdges) {
        // In a plane flow E must be the same here as on the faces across it, or the edges would
        // not give the scheme of 1D. So it takes its field as they do.
        profile.electric_field = electric_field(profile.centre, [&](int a, int b) {
          return a < Dimensions && b < Dimensions
                     ? field_changes[a][b] + loss(b)[Shape::face_variable(a)]
                     : V(0);
        });
      }
      const Values<V> steepest = steepest_half_slopes(profile);
      const MaskOf<V> unsound = !equations.admissible(profile.centre - steepest);
      if (any(unsound)) {
        on_flattening(unsound);
        flatten(profile, w, field_changes, unsound);
      }
      if constexpr (GasLike<Equations>) {
        request_hll<Dimensions, V>(profile, equations.calls_for_hll(w, steepest, Dimensions));
      }
    }
    return profile;
  }

  /// A profile without slopes, whose faces get the most diffusive flux that the equations have.
  HOST_DEVICE static CellProfile<Real> first_order(const Values<Real>& w, const Cell<Shape>& cell) {
    CellProfile<Real> profile{w, {}, {}, {}};
    if constexpr (kHasEdges)
      profile.electric_field = electric_field(w, [](int, int) { return Real(0); });
    for (int axis = 0; axis < Shape::kFaces; ++axis) {
      profile.normal_fields[axis] = {cell.face(axis, 0), cell.face(axis, 1)};
    }
    if constexpr (GasLike<Equations>) request_hll<Dimensions, Real>(profile, true);
    return profile;
  }

  template <class V>
  HOST_DEVICE Values<V> flux(int axis, const Values<V>& left, const Values<V>& right,
                             const Spacing<Real>& spacing) const {
    return from_face_frame<Equations>(
        equations.face_flux(to_face_frame<Equations>(left, axis),
                            to_face_frame<Equations>(right, axis), V(spacing.inverse_dx[axis])),
        axis);
  }

  /// `outflow(axis)` is the flux through the upper face less that through the lower. Variables that
  /// live on faces are left to constrained transport.
  template <class V, class Outflow>
  HOST_DEVICE static Values<V> update(const Values<V>& u, const Outflow& outflow,
                                      const Spacing<Real>& spacing) {
    return u - sum_over_axes<Dimensions>(
                   [&](int axis) { return V(spacing.dt_over_dx[axis]) * outflow(axis); });
  }

  template <class V>
  HOST_DEVICE V rate(const Values<V>& u, const Spacing<Real>& spacing) const {
    return cfl_rate<Dimensions>(equations, equations.primitive(u), spacing.inverse_dx);
  }

 private:
  static constexpr bool kHasEdges = Shape::kFaces > 1;

  template <class V, class Gravity>
  HOST_DEVICE void find_slopes(CellProfile<V>& profile, const Values<V>& below, const Values<V>& w,
                               const Values<V>& above, int axis,
                               [[maybe_unused]] const Gravity& gravity,
                               [[maybe_unused]] const Spacing<Real>& spacing) const {
    profile.half_slopes[axis] =
        Values<V>::from([&](int n) { return half_slope(below[n], w[n], above[n], V(steepness)); });
    if constexpr (GasLike<Equations>) {
      if (gravity.acts(axis)) add_gravity(profile, below, w, above, axis, gravity, spacing);
    }
    if constexpr (LimitsDensitySlope<Equations>) {
      V& slope = profile.half_slopes[axis][0];
      slope = clamp_size(slope, V(Equations::kLargestDensityDrop) * w[0]);
    }
  }

  template <class V>
  HOST_DEVICE Values<V> transport(const Values<V>& w, const CellProfile<V>& profile,
                                  int axis) const {
    return from_face_frame<Equations>(
        equations.jacobian_times(to_face_frame<Equations>(w, axis),
                                 to_face_frame<Equations>(profile.half_slopes[axis], axis)),
        axis);
  }

  template <class V>
  HOST_DEVICE static Values<V> steepest_half_slopes(const CellProfile<V>& profile) {
    return Values<V>::from([&](int n) {
      V drop = abs(profile.half_slopes[0][n]);
      UNROLL
      for (int axis = 1; axis < Dimensions; ++axis) {
        drop = max(drop, abs(profile.half_slopes[axis][n]));
      }
      return drop;
    });
  }

  template <class V, class Gravity>
  HOST_DEVICE void add_gravity(CellProfile<V>& profile, const Values<V>& below, const Values<V>& w,
                               const Values<V>& above, int axis, const Gravity& gravity,
                               const Spacing<Real>& spacing) const {
    constexpr int kP = Equations::kPressure;
    const Real half_dx = Real(0.5) * reciprocal(spacing.inverse_dx[axis]);
    const auto rise = [&](const Values<V>& cell, int side) {
      return product(V(half_dx * equations.per_pressure()), product(cell[0], gravity(axis, side)));
    };
    profile.half_slopes[axis][kP] = hydrostatic_half_slope<V>(
        {below[kP], w[kP], above[kP]}, {rise(below, -1), rise(w, 0), rise(above, 1)}, V(steepness));
    profile.centre[1 + axis] =
        w[1 + axis] + V(spacing.dt_over_dx[axis] * half_dx) * gravity(axis, 0);
  }

  template <class V>
  HOST_DEVICE static void flatten(CellProfile<V>& profile, const Values<V>& w,
                                  [[maybe_unused]] const std::array<State<V, 3>, 3>& field_changes,
                                  const MaskOf<V>& where) {
    profile.centre = select(where, w, profile.centre);
    if constexpr (kHasEdges) {
      const auto flat = electric_field(w, [&](int a, int b) { return field_changes[a][b]; });
      profile.electric_field = select(where, flat, profile.electric_field);
    }
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      Values<V>& slopes = profile.half_slopes[axis];
      slopes = Values<V>::from([&](int n) { return select(where, V(0), slopes[n]); });
    }
  }
};

}  // namespace dispatch
