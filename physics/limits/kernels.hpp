#pragma once

#include "physics/gas/gas_cell.hpp"

namespace dispatch {

/// Raises the density and lowers the speed. The internal energy stays as it is. V is a number on
/// the GPU, and a SIMD pack on the CPU.
template <class V>
struct ApplyLimits {
  using Real = RealOf<V>;
  static constexpr TeamPolicy kTeams{.resident = 4};

  PatchTable table;
  Bunch bunch;
  GasLaw law;
  Real least_density, largest_speed;
  bool measures;  ///< Whether to write the table's rates.

  FLATTEN HOST_DEVICE void operator()(int item, const Team& team) const {
    using Gas = stored_gas::Gas<V>;
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    const Block<Real> state = table.start<Real>(record);
    const auto inverse_dx = inverse_dx_of<Real>(table, record);
    const Real slowness_squared = square(1 / largest_speed);
    State<double, 2> added{};
    V rate = V(0);
    for_each_pack<V>(table.layout.cells(), team, [&](const Int3& at) {
      auto w = law.primitive<V>(table.layout, state, at);
      const V least = max(V(least_density), Gas::field_squared(w) * V(slowness_squared));
      // The slack keeps rounding from limiting a cell again and again.
      constexpr Real kSlack = 1 + 8 * std::numeric_limits<Real>::epsilon();
      const auto is_beyond =
          V(kSlack) * w[0] < least || Gas::dot(w, 1, w, 1) * V(slowness_squared) > V(kSlack);
      if (any(is_beyond)) {
        NO_UNROLL
        for (int lane = 0; lane < kLanesOf<V>; ++lane) {
          if (lane_of(is_beyond, lane))
            added = added + limit(state, moved(at, 0, lane), lane_of(least, lane));
        }
        w = law.primitive<V>(table.layout, state, at);
      }
      if (measures) rate = max(rate, law.cfl_rate(w, inverse_dx));
    });
    if (measures) {
      const double largest = team.max(largest_lane(rate));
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

struct Job;
struct LimitSettings;

/// Launches ApplyLimits with packs.
void limit_on_cpu(const Job& job, const GasLaw& law, const LimitSettings& limits, bool measures);

}  // namespace dispatch
