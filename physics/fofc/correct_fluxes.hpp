// First-order flux correction (FOFC) around cells that a substep has left inadmissible. It runs
// after the solver and only then, so that the solver pays nothing for it: on every face and edge of
// a failed cell it finds the solver's flux again and a first-order one, and applies the difference
// to both sides.
#pragma once

#include "physics/fofc/corrected_cell.hpp"
#include "physics/numerics/coupled_fields.hpp"

namespace dispatch {

template <class Scheme>
struct CorrectMarkedFluxes {
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;

  /// Teams for each patch, since few patches fail at once. Each takes some of the planes.
  static constexpr int kParts = Shape::kDimensions == 3 ? 4 : 1;

  PatchTable table;
  Bunch bunch;
  Scheme scheme;
  CoupledFields coupled;
  int round;

  HOST_DEVICE void operator()(int share, const Team& team) const {
    const int item = share / kParts, part = share % kParts;
    Box cells = table.layout.cells();
    cells.size[2] /= kParts;
    cells.first[2] = part * cells.size[2];
    const int patch = bunch.patches[item];
    const Marks marks{table, patch, round};
    const Box box = marks.affected(cells, team);
    if (box.count() == 0) return;
    TEAM_SHARED Views<Shape> views;
    views.find(table, patch, bunch.first_scratch + item, team);
    team.synchronise();

    const PatchRecord& record = table.records[patch];
    const int scratch = bunch.first_scratch + item;
    const FluxesByOrder<Scheme> fluxes{scheme,
                                       views,
                                       table.layout,
                                       table.in_cells<Real>(scratch, coupled.acceleration),
                                       table.in_cells<Real>(scratch, coupled.slope_excess),
                                       Spacing<Real>::of(table, record),
                                       Spacing<typename Scheme::Flux>::of(table, record),
                                       table.layout.patch};
    const FluxRecorder<Shape, true> recorder{table, record.slot, record.register_faces};
    const Block<Real> state = table.end<Real>(record);
    const GravityStep<Real> gravity(table, record, table.dt(record),
                                    Adiabatic<typename Scheme::Equations>);
    GravityWork<double> gravity_work;
    CorrectedCell<Scheme> correct{marks, fluxes, recorder, state, gravity, gravity_work};
    if constexpr (CorrectedCell<Scheme>::kHasEdges) {
      TEAM_SHARED TileEdges<Scheme> edges;
      correct.edges = &edges;
      const Int3 tile_size = cube(3, TileEdges<Scheme>::kWidth).size;
      // A team of one, so that every thread visits every tile.
      for_each_cell(tiles_over(box, tile_size), Team{}, [&](const Int3& place) {
        const Box tile = intersection(box, tile_of(box, tile_size, place));
        edges.find(tile, marks, fluxes, recorder, team);
        team.synchronise();
        for_each_cell(tile, team, correct);
        team.synchronise();
      });
    } else {
      for_each_cell(box, team, correct);
    }
    if (!coupled.acceleration.exists()) return;
    record_gravity_work(table, record, Moment::end, gravity_work, team, part);
  }
};

}  // namespace dispatch
