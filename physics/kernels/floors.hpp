// The last resort for a cell that is not admissible. What it adds is tallied, and NaN is left be.
#pragma once

#include "physics/integrands.hpp"
#include "physics/numerics/cfl_rate.hpp"

namespace dispatch {

template <class Equations, int Dimensions>
struct ApplyFloors {
  using Shape = ShapeOf<Equations, Dimensions>;
  using Real = typename Shape::Real;

  PatchTable table;
  Bunch bunch;
  Equations equations;
  Moment moment;
  Coverage coverage;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> state = table.state_at<Real>(record, moment);
    const Block<Real> before =
        table.state_at<Real>(record, moment == Moment::start ? Moment::end : Moment::start);
    Integrands added{};
    unsigned floored = 0;
    for_cells(record, team, [&](const Int3& at) {
      const auto u = Cell<Shape>::read(state, at).centred();
      if (equations.admissible(equations.primitive(u))) return;
      const auto raised = equations.floored(u, Cell<Shape>::read(before, at).centred());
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
      floored = 1;
    });
    if (team.either(floored) == 0) return;
    const double volume = table.cell_volume(record);
    const double mass = volume * team.sum(added[kMassIntegrand]);
    const double energy = volume * team.sum(added[kEnergyIntegrand]);
    if (team.lane == 0) table.record_addition(record, moment, {mass, energy});
  }

 private:
  /// Visits each cell that is covered, once.
  template <class Body>
  HOST_DEVICE void for_cells(const PatchRecord& record, const Team& team, const Body& body) const {
    Box rest = table.layout.cells();
    NO_UNROLL
    for (unsigned faces = coverage == Coverage::whole ? 1 : record.register_faces; faces != 0;
         faces &= faces - 1) {
      for_each_cell(coverage == Coverage::whole ? rest : rest.peel(lowest_bit(faces)), team, body);
    }
  }
};

}  // namespace dispatch
