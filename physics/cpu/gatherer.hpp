// Brings the planes of a patch, with their halo, from its 27 views into the workspace.
#pragma once

#include "patches/table.hpp"
#include "physics/cpu/workspace.hpp"
#include "physics/numerics/muscl_hancock.hpp"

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

template <class Shape>
class Gatherer {
  using Real = typename Shape::Real;
  static constexpr int kDimensions = Shape::kDimensions;
  static constexpr int kWidth = kPackWidth<Real>;

 public:
  Gatherer(const PatchTable& table, int patch, int scratch_slot, Workspace<Shape>& work)
      : grid_(table.layout.patch), work_(work) {
    views_.find(table, patch, scratch_slot, Team{});
  }

  /// Makes plane k primitive too.
  template <class Equations>
  SWEEP_LOOP void gather(int k, const Equations equations) {
    auto& primitives = work_.primitives[k];
    auto& normal_slopes = work_.normal_slopes[k];
    const auto grid = grid_;
    for_plane_of_views<kWidth>(
        views_, grid.edge(), k, [&]<class Part>(const auto& view, const Int3& at) {
          State<Part, 3> slopes{};
          primitives.put(grid.entry(at), State<Part, Shape::kVariables>::from([&](int n) {
                           const int axis = Shape::face_axis(n);
                           const Part lower = load_as<Part>(&view.at(n, at, axis));
                           if (axis == kCellCentred) return lower;
                           const Part upper = load_as<Part>(&view.at(n, moved(at, axis, 1), axis));
                           slopes[axis] = normal_half_slope(lower, upper);
                           return between_faces(lower, upper);
                         }));
          if constexpr (Shape::kFaces > 0) normal_slopes.put(grid.entry(at), slopes);
        });
    grid.for_entries(grid.plane(k, kHalo, kHalo), [&](int c) {
      primitives.put(c, equations.primitive(primitives.template get<PackOf<Real, kWidth>>(c)));
    });
  }

  /// Lets a loop that is busy with arithmetic hide the wait for one row of plane k.
  HOST_DEVICE void prefetch(int j, int k) const {
    const int edge = grid_.edge();
    if (kDimensions < 3 || k >= edge + kHalo) return;
    const int direction = direction_of({0, j, k}, edge);
    prefetch_row<Shape>(views_.blocks[direction - 1], {-1, j, k}, 1);
    prefetch_row<Shape>(views_.blocks[direction], {0, j, k}, edge);
    prefetch_row<Shape>(views_.blocks[direction + 1], {edge, j, k}, 1);
  }

 private:
  PlaneGrid<Real, kDimensions> grid_;
  Workspace<Shape>& work_;
  Views<Shape> views_;
};

}  // namespace dispatch
