// Keeps what other kernels need of one plane's fluxes. All of it is read back from shared memory
// in one place, so that the rest of the march has no branches for it.
#pragma once

#include "physics/gpu/station.hpp"
#include "physics/numerics/flux_recorder.hpp"

namespace dispatch {

/// For scalars and gravity.
template <class Plan, class Shape = typename Plan::Shape>
HOST_DEVICE void keep_mass_fluxes(const Station<Plan>& station, int k,
                                  typename Shape::Real through_floor) {
  const Int3 at = station.cell_afresh(k);
  const OnFaces<typename Shape::Real, Shape::kDimensions> fluxes{station.header.mass_fluxes,
                                                                 station.edge()};
  UNROLL
  for (int axis = 0; axis < Shape::kDimensions; ++axis) {
    const auto flux = axis == 2 ? through_floor : station.planes.fluxes(axis)[station.entry][0];
    if (station.stores_face(axis) && (axis == 2 || k < station.edge())) fluxes.at(axis, at) = flux;
  }
}

/// For flux corrections: the fluxes and edge fields on the patch's surface.
template <class Plan, class Shape = typename Plan::Shape>
HOST_DEVICE void keep_surface(const Station<Plan>& station, int k,
                              const typename Shape::Values& through_floor) {
  constexpr bool kHasEdges = Shape::kFaces > 1;
  const FluxRecorder<Shape> recorder{station.table, station.header.slot,
                                     station.header.register_faces};
  const Int3 at = station.cell_afresh(k);
  const bool has_sides = k < station.edge();
  if (Shape::kDimensions == 3 && station.in_tile()) recorder.flux(2, at, through_floor);
  UNROLL
  for (int axis = 0; axis < kSidesOf<Shape>; ++axis) {
    if (!station.has_face(axis)) continue;
    if (has_sides) recorder.flux(axis, at, station.planes.fluxes(axis)[station.entry]);
    if constexpr (kHasEdges && Shape::kDimensions == 3) {
      recorder.edge(1 - axis, at, station.planes.floor_edges()[station.entry][1 - axis]);
    }
  }
  if constexpr (kHasEdges) {
    if (!has_sides || !station.has_corner()) return;
    recorder.edge(2, at, station.planes.vertical_edges()[station.entry][0]);
  }
}

}  // namespace dispatch
