// What the choice of dt needs to know of gravity.
#pragma once

#include "physics/kernels/formula_points.hpp"

namespace dispatch {

/// Writes to the table's rates how fast gravity can raise them, per unit time.
struct MeasurePull {
  PatchTable table;
  Bunch bunch;
  LoadedFormulas gravity;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    const Double3 inverse_dx{table.inverse_dx(record, 0), table.inverse_dx(record, 1),
                             table.inverse_dx(record, 2)};
    double largest = 0;
    for_each_point(table.layout.cells(), team, gravity,
                   PatchPoints(table, record, table.tick->time), WithoutState{},
                   [&](const Int3& /*at*/, const auto& g) {
                     const double pull = abs(g[0]) * inverse_dx[0] + abs(g[1]) * inverse_dx[1] +
                                         abs(g[2]) * inverse_dx[2];
                     if (pull > largest) largest = pull;
                   });
    largest = team.max(largest);
    if (team.lane == 0) table.rates[patch] = largest;
  }
};

}  // namespace dispatch
