#pragma once

#include "physics/gas/gas_cell.hpp"
#include "physics/kernels/formula_points.hpp"

namespace dispatch {

/// The integrals of the weight, and of its product with each component of the velocity.
template <class Real>
struct WeighVelocity {
  PatchTable table;
  Bunch bunch;
  GasLaw law;
  LoadedFormulas weight;
  ExactSum* sums;

  FLATTEN HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> state = table.start<Real>(record);
    State<double, 4> own{};
    for_each_point(
        table.layout.cells(), team, weight, PatchPoints(table, record, table.tick->time),
        [&](const Int3& at, FormulaState& seen) {
          law.read_formula_state(table.layout, state, at, seen);
        },
        [&](const Int3& at, const auto& values) {
          const auto u = in_double(stored_gas::density_and_momentum<Real>(state, at));
          own = own + values[0] * reciprocal(u[0]) * u;
        });
    add_over_team(team, own, table.cell_volume(record), sums);
  }
};

/// Takes a velocity from all gas, and raises the table's rates to what is left.
template <class Real>
struct Boost {
  PatchTable table;
  Bunch bunch;
  GasLaw law;
  Double3 velocity;
  ExactSum* energy;

  FLATTEN HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    const Block<Real> state = table.start<Real>(record);
    const auto inverse_dx = inverse_dx_of<Real>(table, record);
    double added = 0;
    Real rate = 0;
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      GasCell<Real> cell(table.layout, state, at);
      cell.momentum = cell.momentum - cell.density * State<double, 3>{velocity};
      added += cell.store()[1];
      rate = max(rate, cell.cfl_rate(law, inverse_dx));
    });
    add_over_team<1>(team, {added}, table.cell_volume(record), energy);
    raise_to(&table.rates[patch], rate, team);
  }
};

}  // namespace dispatch
