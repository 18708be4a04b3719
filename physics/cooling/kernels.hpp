// Optically thin cooling and heating of an ideal gas.
#pragma once

#include "patches/patch_part.hpp"
#include "physics/cooling/cooling_curve.hpp"
#include "physics/gas/gas_law.hpp"
#include "physics/kernels/formula_points.hpp"

namespace dispatch {

struct CoolingLaw {
  enum Term { kHeating, kFactor };

  CoolingCurve curve;
  LoadedFormulas terms;
  double gamma;
  double floor;  ///< As internal energy per unit mass.
};

/// One cell's gas, and what cooling and heating do to it. On the CPU, V and D may be SIMD packs of
/// as many stored values and doubles.
template <class V, class D = double>
class Parcel {
  using Gas = stored_gas::Gas<V>;
  static constexpr int kDensity = stored_gas::kDensity, kEnergy = stored_gas::kEnergy;

 public:
  stored_gas::Conserved<V> u;
  D internal, heating;

  template <class Terms>
  HOST_DEVICE Parcel(const Layout& layout, const Block<RealOf<V>>& state, const Int3& at,
                     const Terms& terms)
      : u(stored_gas::conserved<V>(layout, state, at)),
        heating(terms[CoolingLaw::kHeating]),
        factor_(terms[CoolingLaw::kFactor]),
        kinetic_and_magnetic_(Gas::kinetic_and_magnetic_energy(u)) {
    internal = converted<D>(stored_gas::internal_energy(u, layout, state, at));
  }

  /// The change of the internal energy. `time` is in units in which the floor's energy is 1.
  HOST_DEVICE D change_over(const CoolingLaw& law, double time) const {
    const D density = converted<D>(u[kDensity]), at_floor = density * D(law.floor);
    const D temperature = quotient(internal, at_floor);
    const D reached = law.curve.evolve(temperature, heating, factor_ * density, time);
    return select(temperature > D(0), (reached - temperature) * at_floor, D(0));
  }

  /// The total energy after that change, as it can be stored.
  HOST_DEVICE V energy_after(const D& change) const {
    const V after = converted<V>(converted<D>(u[kEnergy]) + change);
    const V least =
        min(u[kEnergy], kinetic_and_magnetic_ + Gas::least_internal_energy(kinetic_and_magnetic_));
    return select(after < least, least, after);
  }

 private:
  D factor_;
  V kinetic_and_magnetic_;
};

/// Calls `body(cell, parcel)` for some cells of a patch. The law's terms are taken at `time`.
template <class V, class D, class Body>
HOST_DEVICE void for_each_parcel(const PatchTable& table, const PatchPart& part,
                                 const CoolingLaw& law, double time, const Team& team,
                                 const Body& body) {
  using Real = RealOf<V>;
  const Layout& layout = table.layout;
  const PatchRecord& record = table.records[part.patch];
  const Block<Real> state = table.start<Real>(record);
  prefetch(state, part.cells, layout.solved(), team);
  const auto read_state = [&](const Int3& at, FormulaState& seen) {
    GasLaw{law.gamma}.read_formula_state(layout, state, at, seen);
  };
  for_each_point<D>(
      part.cells, team, law.terms, PatchPoints(table, record, time), read_state,
      [&](const Int3& at, const auto& terms) { body(at, Parcel<V, D>(layout, state, at, terms)); });
}

/// What the kernel has found in a step.
struct CoolingTally {
  /// Exactly the energy that it has given to the gas, and the size of the changes that were too
  /// small to alter a cell's stored energy.
  ExactSum added, lost_to_rounding;
  double fastest_growth = 0;  ///< That heating alone could give to any rate, per unit time.
};

template <class V, class D = double>
struct Cool {
  using Real = RealOf<V>;
  static constexpr bool kInParts = true;
  static constexpr TeamPolicy kTeams{.resident = 4};

  PatchTable table;
  Bunch bunch;
  CoolingLaw law;
  stored_gas::Gas<Real> gas;
  CoolingTally* tally;
  bool measures;  ///< Whether to raise the table's rates, and the tally's growth.

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchPart part(table, bunch, item);
    const PatchRecord& record = table.records[part.patch];
    const Block<Real> state = table.start<Real>(record);
    const auto inverse_dx = inverse_dx_of<Real>(table, record);
    const double dt = table.elapsed(record), time = dt / law.floor;
    D added = D(0), lost = D(0);
    V rate = V(0), growth = V(0);
    for_each_parcel<V, D>(
        table, part, law, table.tick->time - dt / 2, team, [&](const Int3& at, Parcel<V, D> cell) {
          if (const D change = cell.change_over(law, time); any(!(change == D(0)))) {
            const D stored = store(cell, change, state, at);
            added = added + stored;
            lost = lost + select(stored == D(0), abs(change), D(0));
          }
          if (!measures) return;
          auto w = gas.primitive(cell.u);
          rate = max(rate, cfl_rate<3>(gas, w, inverse_dx));
          // The square of the signal speed c grows as gamma (gamma - 1) times the heating.
          w[1] = V(0);
          growth = max(growth, converted<V>(cell.heating) * reciprocal(gas.signal_speed(w, V(0))));
        });
    const double volume = table.cell_volume(record), all_lost = sum_of_lanes(lost);
    add_over_team<1>(team, {sum_of_lanes(added)}, volume, &tally->added);
    if (team.any(all_lost != 0))
      add_over_team<1>(team, {all_lost}, volume, &tally->lost_to_rounding);
    if (!measures) return;
    raise_to(&table.rates[part.patch], largest_lane(rate), team);
    const Real fastest = largest_lane(growth) * (Real(0.5) * gas.gamma * gas.gamma_less_one *
                                                 (inverse_dx[0] + inverse_dx[1] + inverse_dx[2]));
    raise_to(&tally->fastest_growth, fastest > tally->fastest_growth ? fastest : 0, team);
  }

 private:
  /// Changes the parcel too. Returns what its total energy has gained.
  HOST_DEVICE D store(Parcel<V, D>& cell, const D& change, const Block<Real>& state,
                      const Int3& at) const {
    using stored_gas::kEnergy;
    const V before = std::exchange(cell.u[kEnergy], cell.energy_after(change));
    store_to(&state.at(kEnergy, at), cell.u[kEnergy]);
    if (table.layout.internal_energy.exists()) {
      Real* carried = &state.at(table.layout.internal_energy.first, at);
      const D kept = converted<D>(load_as<V>(carried));
      store_to(carried, converted<V>(select(change == D(0), kept, cell.internal + change)));
    }
    return converted<D>(cell.u[kEnergy]) - converted<D>(before);
  }
};

struct Job;
/// Launches Cool with packs.
void cool_on_cpu(const Job& job, const CoolingLaw& law, CoolingTally* tally, bool measures);

/// Raises the table's rates to the most by which heating would make any cell's grow in `span`.
template <class Real>
struct ForeseeHeating {
  static constexpr bool kInParts = true;

  PatchTable table;
  Bunch bunch;
  CoolingLaw law;
  double span;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchPart part(table, bunch, item);
    const stored_gas::Gas<double> gas(law.gamma);
    const double time = span / law.floor;
    double gain = 0;
    for_each_parcel<Real, double>(
        table, part, law, table.tick->time, team,
        [&](const Int3& /*at*/, const Parcel<Real>& cell) {
          const double change = cell.heating > 0 ? cell.change_over(law, time) : 0;
          if (!(change > 0)) return;
          auto w = in_double(cell.u);
          const auto speed = [&](double internal_energy) {
            w[1] = 0;
            w[stored_gas::kEnergy] = gas.gamma_less_one * internal_energy;
            return gas.signal_speed(w, 0.0);
          };
          gain = max(gain, speed(cell.internal + change) - speed(cell.internal));
        });
    const auto inverse_dx = inverse_dx_of<double>(table, table.records[part.patch]);
    raise_to(&table.rates[part.patch], gain * (inverse_dx[0] + inverse_dx[1] + inverse_dx[2]),
             team);
  }
};

}  // namespace dispatch
