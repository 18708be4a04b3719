// Clamped fifth-order faces with a third-order predictor, for a gas. docs/schemes.md has the
// formulas. V is a float, a double or a SIMD pack.
#pragma once

#include "physics/gravity/hydrostatic.hpp"
#include "physics/numerics/profile.hpp"

namespace dispatch {

/// A cell's two faces are at its mean + bulge -+ half_slope.
template <class T>
struct Parabola {
  T half_slope, bulge;
};

/// The differences between five cells in a row.
template <class V>
using Steps = std::array<V, 4>;

/// The faces keep between the neighbours, as for the monotonised central limiter, unless three
/// curvatures agree within a factor of 8: that is a smooth extremum, which is not to be clipped.
template <class V>
HOST_DEVICE Parabola<V> clamped_parabola(const Steps<V>& d) {
  const V c0 = d[1] - d[0], c1 = d[2] - d[1], c2 = d[3] - d[2];
  const V least = min(min(c0, c2), c1), most = max(max(c0, c2), c1);
  const V slack = max(V(0), max(least - V(0.125) * most, V(0.125) * least - most));
  // From the cell's mean to one face. The steps count from the far side.
  const auto rise = [&](const V& first, const V& behind, const V& ahead, const V& last) {
    const V exact =
        V(24.0 / 60) * ahead + V(11.0 / 60) * behind - V(2.0 / 60) * first - V(3.0 / 60) * last;
    return clamp_size(exact, max(slack, lesser_size_with_both_signs(ahead, behind + behind)));
  };
  const V up = rise(d[0], d[1], d[2], d[3]), down = rise(d[3], d[2], d[1], d[0]);
  const V half = V(0.5) * up;
  return {half + V(0.5) * down, half - V(0.5) * down};
}

/// Of a field along its own axis, where both faces are known.
template <class V>
HOST_DEVICE V normal_bulge(const Steps<V>& d) {
  const V own = d[2] - d[1];
  const V beside = min(flip_sign(d[1] - d[0], own), flip_sign(d[3] - d[2], own));
  return V(1.0 / 12) * clamp_size(own, max(V(0), beside + beside));
}

template <class Equations, int Dimensions>
struct Parabolic {
  using Shape = ShapeOf<Equations, Dimensions>;
  using Real = typename Equations::Real;
  template <class V>
  using Values = State<V, Equations::kVariables>;
  template <class V>
  using CellProfile = Profile<V, Shape, true>;
  static constexpr int kReach = 2;

  Equations equations;
  Real steepness = 1;  ///< Only scalars use it.

  /// As that of MusclHancock. It also reads the cells across each edge.
  template <class V, class Stencil, class NormalSlope, class Gravity, class OnFlattening>
  HOST_DEVICE CellProfile<V> predict(const Stencil& cell, const NormalSlope& normal_slope,
                                     const Gravity& gravity, const Spacing<Real>& spacing,
                                     const OnFlattening& on_flattening) const {
    const auto neighbour = [&](int axis, int side) { return cell(moved({}, axis, side)); };
    const Values<V> w = cell(Int3{});
    CellProfile<V> profile{};
    std::array<Values<V>, Dimensions> bulges;
    std::array<State<V, 3>, 3> field_changes{};
    Values<V> centre = w;
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      const Parabola<Values<V>> parabola = reconstruct(neighbour, axis, gravity, spacing, centre);
      profile.half_slopes[axis] = parabola.half_slope;
      bulges[axis] = parabola.bulge;
      if constexpr (Equations::kMagnetic) {
        field_changes[axis] = profile.predict_field(axis, w, neighbour, normal_slope, spacing);
      }
    }
    const MaskOf<V> use_hll =
        equations.calls_for_hll(w, profile.steepest_half_slopes(), Dimensions);
    if constexpr (Equations::kMagnetic) take_mean_field(w, bulges, centre);

    const std::array<Values<V>, Dimensions> drifts = find_drifts(cell, w, bulges, spacing);
    std::array<Values<V>, Dimensions> losses;
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      Values<V>& slope = profile.half_slopes[axis];
      losses[axis] = transport(equations, w, slope - V(2) * drifts[axis], axis, spacing);
      slope = slope - V(3) * drifts[axis];
    }
    const auto loss = [&](int axis) { return losses[axis]; };
    centre = centre - sum_over_axes<Dimensions>(loss);
    if constexpr (Shape::kFaces > 1) profile.set_electric_field(centre, field_changes, loss);

    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) profile.middles[axis] = centre + bulges[axis];
    const MaskOf<V> unsound = !equations.admissible(least_on_faces(profile));
    if (any(unsound)) {
      on_flattening(unsound);
      profile.flatten(w, field_changes, unsound);
    }
    request_hll<V>(profile, use_hll);
    return profile;
  }

 private:
  static constexpr int kP = Equations::kPressure;

  /// Along one axis. Adds half a substep of gravity to `centre`.
  template <class V, class Neighbour, class Gravity>
  HOST_DEVICE Parabola<Values<V>> reconstruct(const Neighbour& neighbour, int axis,
                                              const Gravity& gravity, const Spacing<Real>& spacing,
                                              Values<V>& centre) const {
    const std::array<Values<V>, 5> row{neighbour(axis, -2), neighbour(axis, -1), neighbour(axis, 0),
                                       neighbour(axis, 1), neighbour(axis, 2)};
    const Values<V>& w = row[2];
    Steps<Values<V>> steps{row[1] - row[0], row[2] - row[1], row[3] - row[2], row[4] - row[3]};

    // The part of the density that goes with the pressure is limited as the pressure is.
    V compressibility = V(0);
    if constexpr (Adiabatic<Equations>) {
      compressibility = w[0] * reciprocal(equations.gamma * w[kP]);
      UNROLL
      for (int m = 0; m < 4; ++m) steps[m][0] = steps[m][0] - compressibility * steps[m][kP];
    }
    V borne_rise = V(0);
    if (gravity.acts(axis)) {
      const Weight<Real> weight(equations, spacing, axis);
      borne_rise = take_out_weight(row, gravity(axis, -1), gravity(axis, 0), gravity(axis, 1),
                                   weight, steps);
      centre[1 + axis] = w[1 + axis] + V(weight.half_dt) * gravity(axis, 0);
    }

    Parabola<Values<V>> all;
    UNROLL
    for (int n = 0; n < Equations::kVariables; ++n) {
      const Steps<V> d{steps[0][n], steps[1][n], steps[2][n], steps[3][n]};
      const Parabola<V> one =
          Shape::face_axis(n) == axis ? Parabola<V>{V(0), normal_bulge(d)} : clamped_parabola(d);
      all.half_slope[n] = one.half_slope;
      all.bulge[n] = one.bulge;
    }
    if (gravity.acts(axis)) all.half_slope[kP] = all.half_slope[kP] + borne_rise;
    if constexpr (Adiabatic<Equations>) {
      all.half_slope[0] = all.half_slope[0] + compressibility * all.half_slope[kP];
      all.bulge[0] = all.bulge[0] + compressibility * all.bulge[kP];
    }
    if constexpr (LimitsDensitySlope<Equations>) {
      const V most = V(Equations::kLargestDensityDrop) * w[0];
      const V up = clamp_size(all.half_slope[0] + all.bulge[0], most);
      const V down = clamp_size(all.half_slope[0] - all.bulge[0], most);
      all.half_slope[0] = V(0.5) * (up + down);
      all.bulge[0] = V(0.5) * (up - down);
    }
    return all;
  }

  /// Leaves in the steps of the pressure only their departure from balance, and returns what the
  /// balance adds to its half slope. Accelerations are stored for three cells, and extrapolated.
  template <class V>
  HOST_DEVICE static V take_out_weight(const std::array<Values<V>, 5>& row, const V& below,
                                       const V& here, const V& above, const Weight<Real>& weight,
                                       Steps<Values<V>>& steps) {
    const std::array<V, 5> g{below + (below - here), below, here, above, above + (above - here)};
    std::array<V, 5> rises;
    UNROLL
    for (int m = 0; m < 5; ++m) rises[m] = weight.rise(row[m][0], g[m]);
    const V share =
        borne_share<V>({row[1][kP], row[2][kP], row[3][kP]}, {rises[1], rises[2], rises[3]});
    UNROLL
    for (int m = 0; m < 4; ++m) steps[m][kP] = steps[m][kP] - share * (rises[m] + rises[m + 1]);
    return share * rises[2];
  }

  /// The mean of two faces exceeds the cell's mean field by the bulge, at the pressure's expense.
  template <class V>
  HOST_DEVICE void take_mean_field(const Values<V>& w,
                                   const std::array<Values<V>, Dimensions>& bulges,
                                   Values<V>& centre) const {
    const auto excess = [&](int axis) { return bulges[axis][Shape::face_variable(axis)]; };
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      centre[Shape::face_variable(axis)] = w[Shape::face_variable(axis)] - excess(axis);
    }
    if constexpr (Adiabatic<Equations>) {
      centre[kP] = w[kP] + equations.gamma_less_one * sum_over_axes<Dimensions>([&](int axis) {
                             return w[Shape::face_variable(axis)] * excess(axis);
                           });
    }
  }

  /// Along each axis, a twelfth of the gradient of what the cell loses in a substep.
  template <class V, class Stencil>
  HOST_DEVICE std::array<Values<V>, Dimensions> find_drifts(
      const Stencil& cell, const Values<V>& w, const std::array<Values<V>, Dimensions>& bulges,
      const Spacing<Real>& spacing) const {
    std::array<Values<V>, Dimensions> drifts;
    // The terms across an axis are summed first, so that exchanging x and y changes no bit.
    const auto add = [&](int axis, bool is_first, const Values<V>& dw, int along) {
      const Values<V> term = transport(equations, w, dw, along, spacing);
      drifts[axis] = is_first ? term : drifts[axis] + term;
    };
    UNROLL
    for (int pair = 0; pair < Dimensions * (Dimensions - 1) / 2; ++pair) {
      const int a = pair / 2, b = pair == 0 ? 1 : 2;
      const auto corner = [&](int side_a, int side_b) {
        return cell(moved(moved({}, a, side_a), b, side_b));
      };
      const Values<V> mixed = (corner(1, 1) + corner(-1, -1)) - (corner(1, -1) + corner(-1, 1));
      const auto twist = Values<V>::from([&](int n) {
        return clamp_size(V(1.0 / 48) * mixed[n], abs(bulges[a][n]) + abs(bulges[b][n]));
      });
      add(a, pair == 0, twist, b);
      add(b, a == 0, twist, a);
    }
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) add(axis, Dimensions == 1, bulges[axis], axis);
    return drifts;
  }

  template <class V>
  HOST_DEVICE static Values<V> least_on_faces(const CellProfile<V>& profile) {
    return Values<V>::from([&](int n) {
      const auto along = [&](int axis) {
        return profile.middles[axis][n] - abs(profile.half_slopes[axis][n]);
      };
      V least = along(0);
      UNROLL
      for (int axis = 1; axis < Dimensions; ++axis) least = min(least, along(axis));
      return least;
    });
  }
};

}  // namespace dispatch
