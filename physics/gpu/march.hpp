// The order of a substep on one tile. `threads.each(phase)` gives every column to `phase` and then
// waits for all of them: a barrier on the GPU, and a loop where tests run this on the CPU.
//
// In 3D each plane takes two phases. The ring and the planes -1 and `edge` only supply face states.
// Each load comes as early as the registers allow.
#pragma once

#include "physics/gpu/column.hpp"

namespace dispatch {

template <class Column, class Threads>
HOST_DEVICE void begin_march(Threads& threads) {
  constexpr int kFirst = -1 - Column::kLead, kLast = -1 + Column::kLead;
  threads.each([&](Column& column) {
    column.fetch_rim(kFirst);
    column.fetch_cell(kFirst - 1);
    column.take_fetched();
    column.keep_as_below();
    column.fetch_cell(kFirst);
    UNROLL
    for (int k = kFirst; k <= kLast; ++k) {
      if (k > kFirst) column.fetch_rim(k);
      column.take_fetched();
      column.fetch_cell(k + 1);
      column.publish_plane(k);
    }
  });
}

template <class Column, class Threads>
HOST_DEVICE void march_planes(Threads& threads, int edge) {
  begin_march<Column>(threads);
#ifdef __CUDA_ARCH__
#pragma unroll Column::kUnrolledPlanes
#endif
  for (int k = -1; k <= edge; ++k) {
    const int next = k + 1 + Column::kLead;  // The plane to show.
    threads.each([&](Column& column) {
      column.record(k - 1);
      if constexpr (!Column::kSparesRegisters) column.fetch_rim(next);
      column.fetch_old_cell(k - 1);
      column.take_fetched();
      column.predict(k);
      column.solve_bottom(k);
    });
    if (k == edge) break;
    threads.each([&](Column& column) {
      if constexpr (Column::kSparesRegisters) column.fetch_rim(next);
      column.publish_cell(next);
      if constexpr (!Column::kSparesRegisters) column.publish_rim(next);
      column.fetch_cell(next + 1);
      if (k >= 0) column.solve_side(0, k);
      if (k >= 0) column.solve_side(1, k);
      if constexpr (Column::kSparesRegisters) column.publish_rim(next);
    });
  }
  threads.each([&](Column& column) { column.record(edge); });
}

/// Edges need the faces of the ring too, and complete each plane a little later.
template <class Column, class Threads>
HOST_DEVICE void march_planes_with_edges(Threads& threads, int edge) {
  begin_march<Column>(threads);
  NO_UNROLL
  for (int k = -1; k <= edge; ++k) {
    const int next = k + 1 + Column::kLead;  // The plane to show.
    threads.each([&](Column& column) {
      if (k > 0) column.update_bottom(k - 1);
      if (k > 0) column.induction().solve_vertical_edge();
      column.record(k - 1);
      column.take_fetched();
      column.predict(k);
      column.fetch_old_cell(k - 1);
      column.fetch_rim(next);
      column.solve_bottom(k);
    });
    threads.each([&](Column& column) {
      column.publish_plane(next);
      column.induction().fetch_old_face(0, k - 1);
      column.induction().fetch_old_face(1, k - 1);
      column.induction().fetch_old_face(2, k);
      column.fetch_cell(next + (k < edge));
      column.solve_side(0, k);
      column.solve_side(1, k);
      column.induction().update_side_faces(k);
    });
  }
  threads.each([&](Column& column) {
    column.update_bottom(edge);
    column.record(edge);
  });
}

/// In 1D and 2D there is a single plane.
template <class Column, class Threads>
HOST_DEVICE void cover_plane(Threads& threads) {
  threads.each([&](Column& column) {
    column.fetch_rim(0);
    column.fetch_cell(0);
    column.fetch_old_cell(0);
    column.take_fetched();
    column.publish_plane(0);
  });
  threads.each([&](Column& column) { column.predict(0); });
  threads.each([&](Column& column) {
    UNROLL
    for (int axis = 0; axis < Column::kSides; ++axis) {
      if constexpr (Column::kHasEdges) column.induction().fetch_old_face(axis, 0);
      column.solve_side(axis, 0);
    }
  });
  threads.each([&](Column& column) {
    column.update_cell(0, {}, {});
    if constexpr (Column::kHasEdges) column.induction().solve_vertical_edge();
    column.record(0);
  });
  if constexpr (Column::kHasEdges) {
    threads.each([&](Column& column) { column.induction().update_side_faces(1); });
    threads.each([&](Column& column) { column.update_bottom(1); });
  }
}

template <class Column, class Threads>
HOST_DEVICE void advance_tile(Threads& threads, [[maybe_unused]] int edge) {
  if constexpr (Column::kDimensions < 3) {
    cover_plane<Column>(threads);
  } else if constexpr (Column::kHasEdges) {
    march_planes_with_edges<Column>(threads, edge);
  } else {
    march_planes<Column>(threads, edge);
  }
}

}  // namespace dispatch
