// Brings the planes of a patch, with their halo, from its 27 views into the workspace.
#pragma once

#include "patches/table.hpp"
#include "physics/cpu/workspace.hpp"
#include "physics/numerics/godunov.hpp"

namespace dispatch {

/// Asks for a row of a block, and of each variable, that will be needed a plane later.
template <class Shape>
HOST_DEVICE void prefetch_row(const Block<typename Shape::Real>& block, const Int3& first,
                              int length) {
  constexpr int kToSecondLevel = 2;
  UNROLL
  for (int n = 0; n < Shape::kVariables; ++n) {
    const int axis = Shape::face_axis(n);
    const auto* row = &block.at(n, moved(first, 2, axis == 2), axis);
    for (int i = 0; i < length; i += kCacheLine / sizeof(*row)) {
      __builtin_prefetch(row + i, 0, kToSecondLevel);
    }
  }
}

/// Asks for one row of plane k. A loop that is busy with arithmetic can then hide the wait.
template <class Shape>
HOST_DEVICE void prefetch_with_halo(const Views<Shape>& views, int edge, int j, int k) {
  const int direction = direction_of({0, j, k}, edge);
  prefetch_row<Shape>(views.blocks[direction - 1], {-1, j, k}, 1);
  prefetch_row<Shape>(views.blocks[direction], {0, j, k}, edge);
  prefetch_row<Shape>(views.blocks[direction + 1], {edge, j, k}, 1);
}

/// Makes plane k primitive too.
template <int Halo, class Equations, class Shape, class FluxShape>
SWEEP_LOOP void gather_plane(const Equations equations, const Views<Shape>& views,
                             Workspace<FluxShape>& work,
                             const typename Workspace<FluxShape>::Grid grid, int k) {
  using Real = typename Shape::Real;
  constexpr int kWidth = kPackWidth<Real>, kPlanes = 2 * Halo - 1;
  auto& primitives = work.primitives.template of_fewer<kPlanes>(k);
  auto& normal_slopes = work.normal_slopes.template of_fewer<kPlanes>(k);
  // Nothing is rounded before the pressure is known.
  auto& conserved = [&]() -> auto& {
    if constexpr (std::is_same_v<Shape, FluxShape>) {
      return primitives;
    } else {
      return Workspace<Shape>::of_this_thread().primitives[0];
    }
  }
  ();
  for_plane_of_views<kWidth, Halo>(
      views, grid.edge(), k, [&]<class Part>(const auto& view, const Int3& at) {
        State<Part, 3> slopes{};
        conserved.put(grid.entry(at), State<Part, Shape::kVariables>::from([&](int n) {
                        const int axis = Shape::face_axis(n);
                        const Part lower = load_as<Part>(&view.at(n, at, axis));
                        if (axis == kCellCentred) return lower;
                        const Part upper = load_as<Part>(&view.at(n, moved(at, axis, 1), axis));
                        slopes[axis] = normal_half_slope(lower, upper);
                        return between_faces(lower, upper);
                      }));
        if constexpr (Shape::kFaces > 0) normal_slopes.put(grid.entry(at), slopes);
      });
  const PlaneGrid<Real, Shape::kDimensions> stored(grid.edge(), Halo);
  stored.for_entries(grid.plane(k, Halo, Halo), [&](int c) {
    primitives.put(c, equations.primitive(conserved.template get<PackOf<Real, kWidth>>(c)));
  });
}

template <class Real, class FluxShape>
SWEEP_LOOP void gather_accelerations(const Block<Real> block, Workspace<FluxShape>& work,
                                     const typename Workspace<FluxShape>::Grid grid, int k) {
  using V = PackOf<Real, kPackWidth<Real>>;
  auto& layer = work.accelerations[k];
  for_packs<kLanesOf<V>>(grid.plane(k, kHalo, kHalo), [&](const Int3& at) {
    layer.put(grid.entry(at), State<V, FluxShape::kDimensions>::from(
                                  [&](int axis) { return load_as<V>(&block.at(axis, at)); }));
  });
}

}  // namespace dispatch
