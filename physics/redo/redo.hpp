// A first-order redo around cells that a substep has left inadmissible. It runs after the solver
// and only then, so that the solver pays nothing for it: on every face and edge of a failed cell
// it finds the solver's flux again and a first-order one, and applies the difference to both sides.
#pragma once

#include "physics/redo/cell_redo.hpp"

namespace dispatch {

template <class Scheme>
struct RedoAroundMarks {
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;

  PatchTable table;
  Bunch bunch;
  Scheme scheme;
  int round;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const Marks marks{table, patch, round};
    const Box box = marks.affected(team);
    if (box.count() == 0) return;
    TEAM_SHARED Views<Shape> views;
    views.find(table, patch, bunch.first_scratch + item, team);
    team.synchronise();

    const PatchRecord& record = table.records[patch];
    const FluxesByOrder<Scheme> fluxes{scheme, views,
                                       table.accelerations<Real>(bunch.first_scratch + item),
                                       Spacing<Real>::of(table, record), table.layout.patch};
    const FluxRecorder<Shape, true> recorder{table, record.slot, record.register_faces};
    const Block<Real> state = table.end<Real>(record);
    if constexpr (CellRedo<Scheme>::kHasEdges) {
      TEAM_SHARED TileEdges<Scheme> edges;
      for_each_tile(box, TileEdges<Scheme>::kWidth, [&](const Box& tile) {
        edges.find(tile, marks, fluxes, recorder, team);
        team.synchronise();
        for_each_cell(tile, team, CellRedo<Scheme>{marks, fluxes, recorder, state, &edges});
        team.synchronise();
      });
    } else {
      for_each_cell(box, team, CellRedo<Scheme>{marks, fluxes, recorder, state});
    }
  }

 private:
  /// Every thread visits every tile.
  template <class Body>
  HOST_DEVICE static void for_each_tile(const Box& box, int width, const Body& body) {
    Box tiles;
    for (int axis = 0; axis < 3; ++axis) tiles.size[axis] = (box.size[axis] + width - 1) / width;
    for_each_cell(tiles, Team{}, [&](const Int3& which) {
      Box tile{box.first + width * which};
      for (int axis = 0; axis < 3; ++axis) {
        tile.size[axis] = std::min(width, box.size[axis] - width * which[axis]);
      }
      body(tile);
    });
  }
};

}  // namespace dispatch
