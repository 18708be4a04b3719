// Where heat is a small part of the total energy, it is lost in the truncation error of the rest.
// There the pressure comes from an entropy that is carried as a scalar; elsewhere that entropy
// follows the total energy, which alone gets shocks right (Ryu, Ostriker, Kang & Cen 1993).
#pragma once

#include "physics/numerics/muscl_hancock.hpp"

namespace dispatch {

template <class Scheme>
struct ReconcileEnergies {
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;
  static constexpr int kEnergy = 4;

  PatchTable table;
  Bunch bunch;
  Scheme scheme;
  Moment moment;
  Real least_heat_share;  ///< Of the total energy, for that to be trusted.

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> state = table.state_at<Real>(record, moment);
    const auto& gas = scheme.equations;
    double added = 0;
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      const auto u = Cell<Shape>::read(state, at).centred();
      Real& entropy = state.at(table.layout.variables - 1, at);
      const Real ordered = gas.ordered_energy(u);
      if (!(u[0] > 0)) return;
      if (u[kEnergy] - ordered > least_heat_share * u[kEnergy]) {
        entropy = gas.entropy(gas.primitive(u));
      } else if (entropy > 0 && !std::isnan(u[kEnergy])) {  // A NaN must not be covered up.
        state.at(kEnergy, at) = ordered + max(gas.heat(u[0], entropy), gas.least_heat(ordered));
        added += static_cast<double>(state.at(kEnergy, at)) - u[kEnergy];
      }
    });
    added = team.sum(added) * table.domain.cell_volume(record.key.level);
    if (team.lane == 0 && added != 0) table.record_addition(record, moment, 0, added);
  }
};

}  // namespace dispatch
