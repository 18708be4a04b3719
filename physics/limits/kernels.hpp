#pragma once

#include "physics/gas/gas_cell.hpp"

namespace dispatch {

/// Raises the density and lowers the speed. The internal energy stays as it is.
template <class Real>
struct ApplyLimits {
  static constexpr TeamPolicy kTeams{.resident = 4};

  PatchTable table;
  Bunch bunch;
  GasLaw law;
  Real least_density, largest_speed;
  bool measures;  ///< Whether to write the table's rates.

  FLATTEN HOST_DEVICE void operator()(int item, const Team& team) const {
    using Gas = stored_gas::Gas<Real>;
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    const Block<Real> state = table.start<Real>(record);
    const auto inverse_dx = inverse_dx_of<Real>(table, record);
    const Real slowness_squared = square(1 / largest_speed);
    State<double, 2> added{};
    Real rate = 0;
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      auto w = law.primitive<Real>(table.layout, state, at);
      const Real least = max(least_density, Gas::field_squared(w) * slowness_squared);
      // The slack keeps rounding from limiting a cell again and again.
      constexpr Real kSlack = 1 + 8 * std::numeric_limits<Real>::epsilon();
      if (kSlack * w[0] < least || Gas::dot(w, 1, w, 1) * slowness_squared > kSlack) {
        added = added + limit(state, at, least);
        w = law.primitive<Real>(table.layout, state, at);
      }
      if (measures) rate = max(rate, law.cfl_rate(w, inverse_dx));
    });
    if (measures) {
      const double largest = team.max(rate);
      if (team.lane == 0) table.rates[patch] = largest;
    }
    if (!team.any(added[0] != 0 || added[1] != 0)) return;
    const double volume = table.cell_volume(record);
    const Unconserved<double> total{volume * team.sum(added[0]), volume * team.sum(added[1])};
    if (team.lane == 0) table.record_addition(record, Moment::start, total);
  }

 private:
  HOST_DEVICE State<double, 2> limit(const Block<Real>& state, const Int3& at, Real least) const {
    GasCell<Real> cell(table.layout, state, at);
    cell.density = max<double>(cell.density, least);
    const double speed = sqrt(2 * cell.kinetic() / cell.density);
    if (speed > largest_speed) cell.momentum = largest_speed / speed * cell.momentum;
    cell.store_scalars([](int /*number*/, double fraction) { return fraction; });
    count_up(&table.tally->fallbacks, 1);
    return cell.store();
  }
};

}  // namespace dispatch
