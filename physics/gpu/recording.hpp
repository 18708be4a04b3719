// Keeps what other kernels need of one plane's fluxes. All of it is read back from shared memory
// in one place, so that the rest of the march has no branches for it.
#pragma once

#include "physics/gpu/thread_state.hpp"
#include "physics/numerics/flux_recorder.hpp"

namespace dispatch {

/// For scalars and gravity.
template <class Plan, class Shape = typename Plan::Shape>
HOST_DEVICE void keep_mass_fluxes(const ThreadState<Plan>& thread, int k,
                                  typename Shape::Real through_floor) {
  const Int3 at = thread.cell_afresh(k);
  const OnFaces<typename Shape::Real, Shape::kDimensions> fluxes{thread.header.mass_fluxes,
                                                                 thread.edge()};
  UNROLL
  for (int axis = 0; axis < Shape::kDimensions; ++axis) {
    const auto flux = axis == 2 ? through_floor : thread.planes.fluxes(axis)[thread.entry][0];
    if (thread.stores_face(axis) && (axis == 2 || k < thread.edge())) fluxes.at(axis, at) = flux;
  }
}

/// For flux corrections: the fluxes and EMFs on the patch's surface.
template <class Plan, class Shape = typename Plan::Shape>
HOST_DEVICE void keep_surface(const ThreadState<Plan>& thread, int k,
                              const typename Shape::Values& through_floor) {
  constexpr bool kHasEdges = Shape::kFaces > 1;
  const FluxRecorder<Shape> recorder{thread.table, thread.header.slot,
                                     thread.header.register_faces};
  const Int3 at = thread.cell_afresh(k);
  const bool has_sides = k < thread.edge();
  if (Shape::kDimensions == 3 && thread.in_tile()) recorder.flux(2, at, through_floor);
  UNROLL
  for (int axis = 0; axis < kSidesOf<Shape>; ++axis) {
    if (!thread.has_face(axis)) continue;
    if (has_sides)
      recorder.flux(axis, at,
                    converted<typename Shape::Real>(thread.planes.fluxes(axis)[thread.entry]));
    if constexpr (kHasEdges && Shape::kDimensions == 3) {
      recorder.edge(1 - axis, at, thread.planes.bottom_edges()[thread.entry][1 - axis]);
    }
  }
  if constexpr (kHasEdges) {
    if (!has_sides || !thread.has_corner()) return;
    recorder.edge(2, at, thread.planes.vertical_edges()[thread.entry][0]);
  }
}

}  // namespace dispatch
