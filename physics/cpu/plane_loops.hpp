// The loops of a CPU sweep over one plane, a SIMD pack of cells at a time. Each depends on as
// little of the scheme as it can, so that schemes share them. They take copies of what their stores
// could otherwise be thought to change.
#pragma once

#include "physics/cpu/gatherer.hpp"

namespace dispatch {

/// Like Accelerations, for a pack of cells in the workspace.
template <class V, class Layer>
struct AccelerationsInLayers {
  std::array<const Layer*, 3> planes;  ///< Null without gravity.
  int entry, pitch;

  HOST_DEVICE bool acts(int /*axis*/) const { return planes[1] != nullptr; }
  HOST_DEVICE V operator()(int axis, int side) const {
    const Int3 offset = moved({}, axis, side);
    return planes[1 + offset[2]]->template get<V>(entry + offset[0] + pitch * offset[1], axis);
  }
};

/// With `sides`, also in the ring, and for the faces along x and y. Returns how many of the patch's
/// cells have dropped to first order.
template <class Predictor, class Shape, class Real = typename Shape::Real>
SWEEP_LOOP int predict_plane(const Predictor predictor, Workspace<Shape>& work,
                             const typename Workspace<Shape>::Grid grid,
                             const Spacing<Real> spacing, int k, bool sides, bool has_gravity) {
  using V = PackOf<Real, kPackWidth<Real>>;
  using Work = Workspace<Shape>;
  constexpr int kReach = Predictor::kReach, kPlanes = 2 * kReach + 1;
  std::array<const typename Work::States*, kPlanes> primitives;
  std::array<const typename Work::template Of<3>*, 3> normal_slopes;
  AccelerationsInLayers<V, typename Work::template Of<Shape::kDimensions>> gravity{
      {}, 0, grid.step(1)};
  for (int n = 0; n < kPlanes; ++n)
    primitives[n] = &work.primitives.template of_fewer<kPlanes>(k + n - kReach);
  for (int n = 0; n < 3; ++n) {
    normal_slopes[n] = &work.normal_slopes.template of_fewer<kPlanes>(k + n - 1);
    if (has_gravity) gravity.planes[n] = &work.accelerations[k + n - 1];
  }
  auto& ceiling_states = work.ceiling_states[k];
  int flattened = 0;
  grid.for_entries(grid.plane(k, sides, sides), [&](int c) {
    gravity.entry = c;
    const auto cell = [&](const Int3& offset) {
      return primitives[kReach + offset[2]]->template get<V>(c + offset[0] +
                                                             offset[1] * grid.step(1));
    };
    const auto normal_slope = [&](int axis, int side, int n) {
      return normal_slopes[axis == 2 ? 1 + side : 1]->template get<V>(c + side * grid.step(axis),
                                                                      n);
    };
    const auto profile = predictor.template predict<V>(
        cell, normal_slope, gravity, spacing, [&](const MaskOf<V>& cells) {
          for (int lane = 0; lane < kLanesOf<V>; ++lane)
            flattened += grid.is_own(c + lane) && lane_of(cells, lane);
        });
    UNROLL
    for (int axis = 0; axis < Shape::kDimensions; ++axis) {
      if (axis < 2 && !sides) continue;
      work.lower_states[axis].put(c, profile.lower(axis));
      (axis < 2 ? work.upper_states[axis] : ceiling_states).put(c, profile.upper(axis));
    }
    if constexpr (Shape::kFaces > 1) work.electric_fields[k].put(c, profile.electric_field);
  });
  return grid.in_patch(k) ? flattened : 0;
}

/// Something to do before each row of faces, where the loop waits for divisions and not for memory.
struct BetweenRows {
  void (*call)(const void* context, int j, int k);
  const void* context;
};

template <int Axis, class Equations, class Shape, class Real = typename Shape::Real>
SWEEP_LOOP void solve_faces(const Equations equations, Workspace<Shape>& work,
                            const typename Workspace<Shape>::Grid grid, const Spacing<Real> spacing,
                            int k, const BetweenRows between_rows) {
  using V = PackOf<Real, kPackWidth<Real>>;
  constexpr bool kHasEdges = Shape::kFaces > 1;
  const auto& below = work.below_faces(Axis, k);
  const auto& above = work.lower_states[Axis];
  auto& fluxes = work.fluxes[Axis][k];
  auto& half_courants = work.half_courants[Axis][k];
  // EMFs need the faces of the ring around the patch too.
  Box faces = grid.plane(k, kHasEdges && Axis != 0, kHasEdges && Axis != 1);
  if constexpr (Axis < 2) faces = faces.faces(Axis);
  const auto solve = [&](int c) {
    const auto left = below.template get<V>(c - grid.step(Axis)), right = above.template get<V>(c);
    const auto flux = flux_along(Axis, equations, left, right, spacing);
    fluxes.put(c, flux);
    if constexpr (kHasEdges) {
      half_courants.put(
          c, State<V, 1>{half_courant(flux[0], left[0], right[0], V(spacing.dt_over_dx[Axis]))});
    }
  };
  grid.for_entries(faces, solve, [&](int j) { between_rows.call(between_rows.context, j, k); });
}

/// Returns the plane's new rate, so its faces must be up to date.
template <class Equations, class FluxShape, class Real>
SWEEP_LOOP Real update_cells(const Equations equations, Workspace<FluxShape>& work,
                             const typename Workspace<FluxShape>::Grid grid,
                             const Spacing<Real> spacing, int k, const Block<Real> start,
                             const Block<Real> end) {
  using V = PackOf<Real, kPackWidth<Real>>;
  using Values = State<V, FluxShape::kVariables>;
  constexpr int kDimensions = FluxShape::kDimensions;
  V rates = V(0);
  for_packs<kLanesOf<V>>(grid.plane(k), [&](const Int3& at) {
    const auto outflow = [&](int axis) {
      auto& fluxes = work.fluxes[axis];
      return fluxes[axis == 2 ? k + 1 : k].template get_as<V>(grid.entry(at) + grid.step(axis)) -
             fluxes[k].template get_as<V>(grid.entry(at));
    };
    Values u = updated_cell<kDimensions>(
        Values::from([&](int n) { return load_as<V>(&start.at(n, at)); }), outflow, spacing);
    UNROLL
    for (int n = 0; n < FluxShape::kVariables; ++n) {
      const int axis = FluxShape::face_axis(n);
      if (axis == kCellCentred) {
        store_to(&end.at(n, at), u[n]);
      } else {
        u[n] = between_faces(load_as<V>(&end.at(n, at, axis)),
                             load_as<V>(&end.at(n, moved(at, axis, 1), axis)));
      }
    }
    rates =
        max(rates, cfl_rate<kDimensions>(equations, equations.primitive(u), spacing.inverse_dx));
  });
  return largest_lane(rates);
}

}  // namespace dispatch
