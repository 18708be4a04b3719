// What a reconstruction makes of a cell: the states on its faces, half a substep ahead.
#pragma once

#include "physics/numerics/cfl_rate.hpp"
#include "physics/numerics/constrained_transport.hpp"
#include "physics/numerics/hll_request.hpp"
#include "physics/numerics/slopes.hpp"

namespace dispatch {

template <class Equations>
concept LimitsDensitySlope = requires {
  requires Equations::kLargestDensityDrop < 1;
};

/// Components of a field that live on faces have their own values there.
template <class V, class Shape, bool Curved>
struct Profile {
  using Values = State<V, Shape::kVariables>;
  static constexpr int kDimensions = Shape::kDimensions;
  static constexpr int kMiddles = Curved ? kDimensions : 1;
  static constexpr bool kHasEdges = Shape::kFaces > 1;

  /// The mean of the two faces along each axis. Those of a linear profile are all the same.
  std::array<Values, kMiddles> middles;
  std::array<Values, kDimensions> half_slopes;
  std::array<std::array<V, 2>, Shape::kFaces> normal_fields;
  State<V, 3> electric_field;  ///< At the centre, where there are edges.

  HOST_DEVICE const Values& middle(int axis) const { return middles[Curved ? axis : 0]; }
  HOST_DEVICE Values lower(int axis) const {
    return on_face(middle(axis) - half_slopes[axis], axis, 0);
  }
  HOST_DEVICE Values upper(int axis) const {
    return on_face(middle(axis) + half_slopes[axis], axis, 1);
  }

  HOST_DEVICE Values steepest_half_slopes() const {
    return Values::from([&](int n) {
      V drop = abs(half_slopes[0][n]);
      UNROLL
      for (int axis = 1; axis < kDimensions; ++axis) drop = max(drop, abs(half_slopes[axis][n]));
      return drop;
    });
  }

  /// Sets the normal field on the faces along an axis, and returns its `change_across`.
  template <class Neighbour, class NormalSlope, class Real>
  HOST_DEVICE State<V, 3> predict_field(int axis, const Values& w, const Neighbour& neighbour,
                                        const NormalSlope& normal_slope,
                                        const Spacing<Real>& spacing) {
    const auto field =
        predict_normal_field<kDimensions>(axis, w, neighbour, normal_slope, spacing.dt_over_dx);
    half_slopes[axis][Shape::face_variable(axis)] = normal_slope(axis, 0, axis);
    normal_fields[axis] = field.on_faces;
    return field.change_across;
  }

  /// In a plane flow E must be the same at the centre as on the faces across it, or the edges would
  /// not give the scheme of 1D. So it takes its field as they do: with `field_changes` in place of
  /// the `loss(axis)` that `centre` has had.
  template <class Loss>
  HOST_DEVICE void set_electric_field(const Values& centre,
                                      const std::array<State<V, 3>, 3>& field_changes,
                                      const Loss& loss) {
    electric_field = dispatch::electric_field(centre, [&](int a, int b) {
      return a < kDimensions && b < kDimensions
                 ? field_changes[a][b] + loss(b)[Shape::face_variable(a)]
                 : V(0);
    });
  }

  /// Drops to first order in the lanes of `where`.
  HOST_DEVICE void flatten(const Values& w,
                           [[maybe_unused]] const std::array<State<V, 3>, 3>& field_changes,
                           const MaskOf<V>& where) {
    UNROLL
    for (int n = 0; n < kMiddles; ++n) middles[n] = select(where, w, middles[n]);
    if constexpr (kHasEdges) {
      const auto flat =
          dispatch::electric_field(w, [&](int a, int b) { return field_changes[a][b]; });
      electric_field = select(where, flat, electric_field);
    }
    UNROLL
    for (int axis = 0; axis < kDimensions; ++axis) {
      Values& slopes = half_slopes[axis];
      slopes = Values::from([&](int n) { return select(where, V(0), slopes[n]); });
    }
  }

 private:
  HOST_DEVICE Values on_face(Values state, int axis, int side) const {
    UNROLL
    for (int n = 0; n < Shape::kFaces; ++n) {
      if (n == axis) state[Shape::face_variable(n)] = normal_fields[n][side];
    }
    return state;
  }
};

/// What a variation `dw` along an axis takes from the state `w` in a substep.
template <class Equations, class V, int Size, class Real>
HOST_DEVICE State<V, Size> transport(const Equations& equations, const State<V, Size>& w,
                                     const State<V, Size>& dw, int axis,
                                     const Spacing<Real>& spacing) {
  return V(spacing.dt_over_dx[axis]) *
         from_face_frame<Equations>(equations.jacobian_times(to_face_frame<Equations>(w, axis),
                                                             to_face_frame<Equations>(dw, axis)),
                                    axis);
}

}  // namespace dispatch
