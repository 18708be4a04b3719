// The last resort for a cell that is not admissible. What it adds is tallied, and NaN is left be.
#pragma once

#include "patches/surface.hpp"
#include "physics/integrands.hpp"
#include "physics/numerics/cfl_rate.hpp"

namespace dispatch {

template <class Equations>
struct ApplyFloors {
  using Shape = AnyShapeOf<Equations>;
  using Real = typename Shape::Real;

  PatchTable table;
  Bunch bunch;
  Equations equations;
  Moment moment;
  Coverage coverage;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const SurfaceShare share(table, bunch, item);
    const Box cells = table.layout.cells();
    const bool whole = coverage == Coverage::whole;
    NO_UNROLL
    for (unsigned rest = whole ? 1 : share.faces; rest != 0; rest &= rest - 1) {
      apply(share.record,
            whole ? cells : layer_of(cells, share.record.register_faces, lowest_bit(rest)), team);
    }
  }

 private:
  HOST_DEVICE void apply(const PatchRecord& record, const Box& cells, const Team& team) const {
    const Block<Real> state = table.state_at<Real>(record, moment);
    const Block<Real> before =
        table.state_at<Real>(record, moment == Moment::start ? Moment::end : Moment::start);
    Integrands added{};
    bool floored = false;
    for_each_cell(cells, team, [&](const Int3& at) {
      const auto u = Cell<Shape>::read(state, at, table.layout.dimensions).centred();
      if (equations.admissible(equations.primitive(u))) return;
      const auto raised =
          equations.floored(u, Cell<Shape>::read(before, at, table.layout.dimensions).centred());
      UNROLL
      for (int n = 0; n < Shape::kVariables; ++n) {
        if (Shape::face_axis(n) == kCellCentred) state.at(n, at) = raised[n];
      }
      for (int n = Shape::kVariables; n < table.layout.variables && raised[0] != u[0]; ++n) {
        state.at(n, at) = raised[0] * (before.at(n, at) / before.at(0, at));
      }
      added =
          added + (equations.integrands(in_double(raised)) - equations.integrands(in_double(u)));
      count_up(&table.tally->fallbacks, 1);
      floored = true;
    });
    if (!team.any(floored)) return;
    const double volume = table.cell_volume(record);
    const double mass = volume * team.sum(added[kMassIntegrand]);
    const double energy = volume * team.sum(added[kEnergyIntegrand]);
    if (team.lane == 0) table.record_addition(record, moment, {mass, energy});
  }
};

}  // namespace dispatch
