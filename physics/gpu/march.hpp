// The order of a substep on one tile. `threads.each(phase)` gives every column to `phase` and then
// waits for all of them: a barrier on the GPU, and a loop where tests run this on the CPU.
#pragma once

#include "physics/gpu/column.hpp"

namespace dispatch {

/// In 3D: two barriers a plane. The ring and the planes -1 and `edge` only supply face states.
template <class Column, class Threads>
HOST_DEVICE void march_planes(Threads& threads, int edge) {
  constexpr bool kHasEdges = Column::kHasEdges;
  threads.each([&](Column& column) {
    column.fetch_rim(-1);
    UNROLL
    for (int k = -2; k <= 0 && column.is_active(); ++k) {
      column.fetch_cell(k);
      column.climb();
    }
    if (column.is_active()) column.publish_primitives();
    column.publish_rim();
  });

  NO_UNROLL
  for (int k = -1; k <= edge + 1; ++k) {
    threads.each([&](Column& column) {
      if (k < edge) column.fetch_rim(k + 1);
      if (!column.is_active()) return;
      if (k > 0 && k <= edge) column.fetch_old_cell(k - 1);
      if constexpr (kHasEdges) {
        if (k > 0) column.update_floor(k - 1);
        if (k > edge) return;
        if (k > 0) column.solve_vertical_edge(k - 1);
      }
      column.predict(k);
      column.solve_floor(k);
    });
    if (k == edge + kHasEdges) return;

    threads.each([&](Column& column) {
      if (column.is_active()) {
        if (k < edge) column.fetch_cell(k + 2);
        if constexpr (kHasEdges) {
          if (k > 0) column.fetch_old_face(0, k - 1);
          if (k > 0) column.fetch_old_face(1, k - 1);
          if (k >= 0) column.fetch_old_face(2, k);
        }
        if (kHasEdges || k >= 0) {
          column.solve_side(0, k);
          column.solve_side(1, k);
        }
        if constexpr (kHasEdges) column.update_side_faces(k);
        column.climb();
        column.publish_primitives();
      }
      column.publish_rim();
    });
  }
}

/// In 1D and 2D there is a single plane.
template <class Column, class Threads>
HOST_DEVICE void cover_plane(Threads& threads) {
  const auto each_active = [&](const auto& phase) {
    threads.each([&](Column& column) {
      if (column.is_active()) phase(column);
    });
  };
  threads.each([&](Column& column) {
    column.fetch_rim(0);
    if (column.is_active()) {
      column.fetch_cell(0);
      column.fetch_old_cell(0);
      column.climb();
      column.climb();
      column.publish_primitives();
    }
    column.publish_rim();
  });
  each_active([&](Column& column) { column.predict(0); });
  each_active([&](Column& column) {
    UNROLL
    for (int axis = 0; axis < Column::kSides; ++axis) {
      if constexpr (Column::kHasEdges) column.fetch_old_face(axis, 0);
      column.solve_side(axis, 0);
    }
  });
  each_active([&](Column& column) {
    column.update_cell(0, {});
    if constexpr (Column::kHasEdges) column.solve_vertical_edge(0);
  });
  if constexpr (Column::kHasEdges) {
    each_active([&](Column& column) { column.update_side_faces(1); });
    each_active([&](Column& column) { column.update_floor(1); });
  }
}

template <class Column, class Threads>
HOST_DEVICE void advance_tile(Threads& threads, [[maybe_unused]] int edge) {
  if constexpr (Column::kDimensions == 3) {
    march_planes<Column>(threads, edge);
  } else {
    cover_plane<Column>(threads);
  }
}

}  // namespace dispatch
