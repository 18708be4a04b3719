// Linear reconstruction with Hancock's predictor (Toro 2009, section 14.4), for any equations.
// V is a float, a double or a SIMD pack. docs/adding-a-solver.md lists what `Equations` must
// provide.
#pragma once

#include "physics/gravity/hydrostatic.hpp"
#include "physics/numerics/profile.hpp"

namespace dispatch {

template <class Equations, int Dimensions>
struct MusclHancock {
  using Shape = ShapeOf<Equations, Dimensions>;
  using Real = typename Equations::Real;
  template <class V>
  using Values = State<V, Equations::kVariables>;
  template <class V>
  using CellProfile = Profile<V, Shape, false>;
  static constexpr int kReach = 1;  ///< Of its stencil, in cells.

  Equations equations;
  Real steepness = 1;

  /// `cell(offset)` gives the primitive state of a cell near the one to predict, and
  /// `normal_slope(axis, side, n)` the `normal_half_slope` of field component n in a neighbour;
  /// side 0 is the cell itself. `gravity` is like Accelerations. `on_flattening(mask)` is told of
  /// cells that must drop to first order.
  template <class V, class Stencil, class NormalSlope, class Gravity, class OnFlattening>
  HOST_DEVICE CellProfile<V> predict(const Stencil& cell, const NormalSlope& normal_slope,
                                     const Gravity& gravity, const Spacing<Real>& spacing,
                                     const OnFlattening& on_flattening) const {
    const Values<V> w = cell(Int3{});
    CellProfile<V> profile{{w}, {}, {}, {}};
    if constexpr (Equations::kHyperbolic) {
      const auto neighbour = [&](int axis, int side) { return cell(moved({}, axis, side)); };
      std::array<State<V, 3>, 3> field_changes{};
      UNROLL
      for (int axis = 0; axis < Dimensions; ++axis) {
        find_slopes(profile, neighbour(axis, -1), w, neighbour(axis, 1), axis, gravity, spacing);
        if constexpr (Equations::kMagnetic) {
          field_changes[axis] = profile.predict_field(axis, w, neighbour, normal_slope, spacing);
        }
      }
      const auto loss = [&](int axis) {
        return transport(equations, w, profile.half_slopes[axis], axis, spacing);
      };
      Values<V>& centre = profile.middles[0];
      centre = centre - sum_over_axes<Dimensions>(loss);
      if constexpr (Shape::kFaces > 1) profile.set_electric_field(centre, field_changes, loss);

      const Values<V> steepest = profile.steepest_half_slopes();
      const MaskOf<V> unsound = !equations.admissible(centre - steepest);
      if (any(unsound)) {
        on_flattening(unsound);
        profile.flatten(w, field_changes, unsound);
      }
      if constexpr (GasLike<Equations>) {
        request_hll<V>(profile, equations.calls_for_hll(w, steepest, Dimensions));
      }
    }
    return profile;
  }

 private:
  template <class V, class Gravity>
  HOST_DEVICE void find_slopes(CellProfile<V>& profile, const Values<V>& below, const Values<V>& w,
                               const Values<V>& above, int axis,
                               [[maybe_unused]] const Gravity& gravity,
                               [[maybe_unused]] const Spacing<Real>& spacing) const {
    profile.half_slopes[axis] =
        Values<V>::from([&](int n) { return half_slope(below[n], w[n], above[n], V(steepness)); });
    if constexpr (GasLike<Equations>) {
      if (gravity.acts(axis)) {
        constexpr int kP = Equations::kPressure;
        const Weight<Real> weight(equations, spacing, axis);
        profile.half_slopes[axis][kP] = hydrostatic_half_slope<V>(
            {below[kP], w[kP], above[kP]},
            {weight.rise(below[0], gravity(axis, -1)), weight.rise(w[0], gravity(axis, 0)),
             weight.rise(above[0], gravity(axis, 1))},
            V(steepness));
        profile.middles[0][1 + axis] = w[1 + axis] + V(weight.half_dt) * gravity(axis, 0);
      }
    }
    if constexpr (LimitsDensitySlope<Equations>) {
      V& slope = profile.half_slopes[axis][0];
      slope = clamp_size(slope, V(Equations::kLargestDensityDrop) * w[0]);
    }
  }
};

}  // namespace dispatch
