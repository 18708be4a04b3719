// What the choice of dt, and the watch on outflow sides, need to know of gravity.
#pragma once

#include "physics/gravity/gravity.hpp"
#include "physics/numerics/real.hpp"

namespace dispatch {

struct MeasurePull {
  PatchTable table;
  Bunch bunch;
  LoadedAcceleration gravity;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    double largest = 0;
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      const FormulaPoint point =
          point_in(table.domain, record.key, centre_of(at), table.tick->time);
      double pull = 0;
      for (int axis = 0; axis < table.layout.dimensions; ++axis) {
        pull += abs(gravity[axis](point)) * table.inverse_dx(record, axis);
      }
      if (pull > largest) largest = pull;
    });
    largest = team.max(largest);
    if (team.lane == 0) table.rates[patch] = largest;
  }
};

template <class Real>
struct MeasureIntake {
  PatchTable table;
  Bunch bunch;
  LoadedAcceleration gravity;
  std::array<LoadedFormula, 6> closed;
  ExactSum* sums;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> state = table.start<Real>(record);
    for (int face = 0; face < 2 * table.layout.dimensions; ++face) {
      const int axis = face / 2;
      const int inward = 1 - 2 * (face % 2);
      if (!table.domain.is_wall(record.key, axis, -inward)) continue;
      const auto point = [&](const Int3& at) {
        return point_in(table.domain, record.key, centre_of(at), table.tick->time);
      };
      State<double, 2> intake{};
      for_each_cell(table.layout.cells().peel(face), team, [&](const Int3& at) {
        if (closed[face](point(moved(at, axis, -inward))) != 0) return;
        const double pull = inward * gravity[axis](point(at));
        const double flux = inward * state.at(1 + axis, at);
        if (pull > 0 && flux >= 0) intake = intake + State<double, 2>{flux, pull * state.at(0, at)};
      });
      const double area =
          table.domain.cell_volume(record.key.level) * table.inverse_dx(record, axis);
      add_over_team(team, intake, area, sums + 2 * face);
    }
  }
};

}  // namespace dispatch
