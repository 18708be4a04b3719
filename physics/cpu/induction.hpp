// Constrained transport in a CPU sweep: from the fluxes through faces to the electric field on
// edges, and from that to the new magnetic field on faces.
#pragma once

#include "physics/cpu/workspace.hpp"
#include "physics/numerics/flux_recorder.hpp"

namespace dispatch {

/// The edges along one axis that touch a plane from below or from the side.
HOST_DEVICE Box edges_of(const Box& plane, int along) {
  Box box = plane.faces((along + 1) % 3).faces((along + 2) % 3);
  box.size[2] = 1;
  return box;
}

template <int Along, class Shape>
SWEEP_LOOP void solve_edges(Workspace<Shape>& work, const typename Workspace<Shape>::Grid grid,
                            int k) {
  using Real = typename Shape::Real;
  using V = PackOf<Real, kPackWidth<Real>>;
  constexpr int kA = (Along + 1) % 3;
  constexpr int kB = (Along + 2) % 3;
  auto& edges = work.edges[Along][k];
  grid.for_entries(edges_of(grid.plane(k), Along), [&](int c) {
    const auto face = [&](int axis, int across, int back) {
      const int layer = across == 2 ? k - back : k;
      const int at = c - back * grid.step(across);
      const auto flux = work.fluxes[axis][layer].template get<V>(at);
      return FaceField<V>{electric_field_of_flux(flux, axis, Along),
                          work.half_courants[axis][layer].template get<V>(at, 0)};
    };
    const auto cell = [&](int back_a, int back_b) {
      const int layer = k - (kA == 2 ? back_a : kB == 2 ? back_b : 0);
      return work.electric_fields[layer].template get<V>(
          c - back_a * grid.step(kA) - back_b * grid.step(kB), Along);
    };
    edges.put(
        c, State<V, 1>{upwinded_emf<V>({{face(kA, kB, 1), face(kA, kB, 0)},
                                        {face(kB, kA, 1), face(kB, kA, 0)},
                                        {{{cell(1, 1), cell(0, 1)}, {cell(1, 0), cell(0, 0)}}}})});
  });
}

template <int Axis, class Shape, class Real>
SWEEP_LOOP void update_faces(Workspace<Shape>& work, const typename Workspace<Shape>::Grid grid,
                             int k, const Block<Real> start, const Block<Real> end,
                             const std::array<Real, 3> dt_over_dx) {
  using V = PackOf<Real, kPackWidth<Real>>;
  constexpr int kVariable = Shape::face_variable(Axis);
  for_packs<kPackWidth<Real>>(grid.plane(k).faces(Axis), [&](const Int3& at) {
    const auto difference = [&](int along, int across) {
      auto& edges = work.edges[along];
      const auto field = [&](int plane, int entry) {
        return edges[plane].template get_as<V>(entry, 0);
      };
      return field(across == 2 ? k + 1 : k, grid.entry(at) + grid.step(across)) -
             field(k, grid.entry(at));
    };
    store_to(&end.at(kVariable, at, Axis),
             advance_face<Shape::kDimensions>(load_as<V>(&start.at(kVariable, at, Axis)), Axis,
                                              difference, dt_over_dx));
  });
}

}  // namespace dispatch
