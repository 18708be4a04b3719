// Sources that act in a region, after each substep.
#pragma once

#include "patches/patch_part.hpp"
#include "physics/kernels/formula_points.hpp"
#include "physics/sources/tally.hpp"
#include "physics/sources/terms.hpp"

namespace dispatch {

struct LoadedRegion {
  LoadedFormulas where;  ///< Alone.
  /// Cached bytes, as the last search has left them: whether the region touches a patch, and
  /// whether it holds each cell. Without the first it may touch any, and without the second its
  /// formula tells.
  FieldPlace touches{}, holds{};
};

HOST_DEVICE bool may_touch(const PatchTable& table, const PatchRecord& record, FieldPlace touches) {
  return !touches.exists() || *table.cached<std::uint8_t>(record, touches) != 0;
}

struct LoadedSource {
  LoadedFormulas terms;  ///< By `source_term`.
  GivenTerms given;
  GasLaw law;
  LoadedRegion region;
  bool relaxes = false;
  double scale = 1;  ///< From its rates to those per unit volume. 0 if it does not know its volume.
  const Double3* frame_velocity = nullptr;
};

/// Calls `body(cell, values)` for some cells of a patch.
template <class Real, class Body>
HOST_DEVICE void for_each_gas_point(const PatchTable& table, const PatchRecord& record,
                                    const Box& cells, const GasLaw& law,
                                    const LoadedFormulas& formulas, double time, const Team& team,
                                    const Body& body) {
  const Block<Real> state = table.start<Real>(record);
  for_each_point(
      cells, team, formulas, PatchPoints(table, record, time),
      [&](const Int3& at, FormulaState& seen) {
        if (formulas.use_state) law.read_formula_state(table.layout, state, at, seen);
      },
      body);
}

/// Finds the cells of a region, and adds up their volume. That is NaN if the condition is.
template <class Real>
struct SearchRegion {
  PatchTable table;
  Bunch bunch;
  GasLaw law;
  LoadedRegion region;
  double time;
  ExactSum* volume;

  FLATTEN HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    std::uint8_t* holds = table.cached<std::uint8_t>(record, region.holds);
    double count = 0;
    for_each_gas_point<Real>(table, record, table.layout.cells(), law, region.where, time, team,
                             [&](const Int3& at, const auto& values) {
                               const double where = values[0];
                               if (where != 0) count += std::isnan(where) ? where : 1;
                               if (region.holds.exists())
                                 holds[table.layout.cells().number(at)] = where != 0;
                             });
    const bool touches = team.any(count != 0);
    if (team.lane == 0) *table.cached<std::uint8_t>(record, region.touches) = touches;
    if (touches) add_over_team<1>(team, {count}, table.cell_volume(record), volume);
  }
};

/// A source over some time, in the cells of one patch.
template <class Real>
class SourceStep {
 public:
  HOST_DEVICE SourceStep(const PatchTable& table, const PatchRecord& record,
                         const LoadedSource& source, double dt)
      : table_(table), record_(record), source_(source), dt_(dt) {}

  struct Outcome {
    double share;  ///< Of the gas, that has the source's scalars.
    bool is_limited;
    Real rate_before, rate;
  };

  /// Calls `body(cell, values, outcome)` with a changed copy of each cell in the region.
  template <class Body>
  HOST_DEVICE void for_each_changed(const Box& cells, double time, const Team& team,
                                    const Body& body) const {
    const Block<Real> state = table_.start<Real>(record_);
    const auto inverse_dx = inverse_dx_of<Real>(table_, record_);
    const FieldPlace holds = source_.region.holds;
    for_each_gas_point<Real>(
        table_, record_, cells, source_.law, source_.terms, time, team,
        [&](const Int3& at, const auto& values) {
          const double where =
              holds.exists()
                  ? table_.cached<std::uint8_t>(record_, holds)[table_.layout.cells().number(at)]
                  : values[source_term::kWhere];
          if (where == 0) return;
          GasCell<Real> cell(table_.layout, state, at);
          Outcome outcome{0, false, cell.cfl_rate(source_.law, inverse_dx), 0};
          source_.relaxes ? hold(cell, values, outcome) : feed(cell, values, outcome);
          if (std::isnan(where)) cell.density = where;
          outcome.rate = cell.cfl_rate(source_.law, inverse_dx);
          body(cell, values, outcome);
        });
  }

 private:
  template <class Values>
  HOST_DEVICE void feed(GasCell<Real>& cell, const Values& values, Outcome& outcome) const {
    using namespace source_term;
    const double factor =
        dt_ * (source_.scale > 0 ? source_.scale : 1 / table_.cell_volume(record_));
    const Delivery delivery{factor * values[kMass], State<double, 3>::from([&](int axis) {
                              return factor * values[source_term::kMomentum + axis];
                            }),
                            factor * values[source_term::kEnergy]};
    outcome.is_limited = deliver(cell, delivery, source_.given);
    if (delivery.mass > 0) outcome.share = delivery.mass / cell.density;
  }

  template <class Values>
  HOST_DEVICE void hold(GasCell<Real>& cell, const Values& values, Outcome& outcome) const {
    const double timescale = values[source_term::kTimescale];
    outcome.share = timescale == 0 ? 1 : -std::expm1(-dt_ / timescale);
    if (timescale < 0) outcome.share = std::numeric_limits<double>::quiet_NaN();
    const auto wanted = State<double, source_term::kWhere>::from([&](int n) {
      const bool is_velocity = n >= source_term::kMomentum && n < source_term::kEnergy;
      const bool is_boosted = is_velocity && source_.frame_velocity != nullptr;
      return values[n] - (is_boosted ? (*source_.frame_velocity)[n - source_term::kMomentum] : 0);
    });
    relax(cell, wanted, source_.given, outcome.share, source_.law.gamma);
  }

  const PatchTable& table_;
  const PatchRecord& record_;
  const LoadedSource& source_;
  double dt_;
};

template <class Real>
struct ApplySource {
  PatchTable table;
  Bunch bunch;
  LoadedSource source;
  SourceTally* tally;
  bool measures;  ///< Whether to raise the table's rates.

  FLATTEN HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item / bunch.teams];
    const PatchRecord& record = table.records[patch];
    if (!may_touch(table, record, source.region.touches)) return;
    const double dt = table.elapsed(record);
    const SourceStep<Real> step(table, record, source, dt);
    for_own_parts(table.layout, bunch, item, [&](const Box& cells) {
      CellChanges<Real> changes;
      step.for_each_changed(
          cells, table.tick->time - dt / 2, team,
          [&](const GasCell<Real>& cell, const auto& values, const auto& outcome) {
            changes.add(store_mixed(cell, source.given, outcome.share,
                                    [&](int n) { return values[source_term::kScalars + n]; }),
                        outcome.is_limited, outcome.rate_before, outcome.rate);
          });
      changes.tally(table, patch, dt, measures, team, *tally);
    });
  }
};

/// Raises the table's rates to the most by which the source would make any cell's grow in `span`.
template <class Real>
struct ForeseeSource {
  PatchTable table;
  Bunch bunch;
  LoadedSource source;
  double span;

  FLATTEN HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item / bunch.teams];
    if (!may_touch(table, table.records[patch], source.region.touches)) return;
    const SourceStep<Real> step(table, table.records[patch], source, span);
    Real gain = 0;
    for_own_parts(table.layout, bunch, item, [&](const Box& cells) {
      step.for_each_changed(
          cells, table.tick->time, team,
          [&](const GasCell<Real>& /*cell*/, const auto& /*values*/, const auto& outcome) {
            gain = max(gain, outcome.rate - outcome.rate_before);
          });
    });
    raise_to(&table.rates[patch], gain, team);
  }
};

/// Raises the table's rates to `factor` times the source's stiffness.
template <class Real>
struct MeasureStiffness {
  PatchTable table;
  Bunch bunch;
  GasLaw law;
  LoadedFormulas stiffness;  ///< Alone.
  FieldPlace touches;
  double factor;

  FLATTEN HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    if (!may_touch(table, record, touches)) return;
    Real largest = 0;
    for_each_gas_point<Real>(table, record, table.layout.cells(), law, stiffness, table.tick->time,
                             team, [&](const Int3& /*at*/, const auto& values) {
                               // At a cusp, as that of the speed at rest, there is no slope.
                               const auto rate = static_cast<Real>(factor * values[0]);
                               if (std::isfinite(rate)) largest = max(largest, rate);
                             });
    raise_to(&table.rates[patch], largest, team);
  }
};

}  // namespace dispatch
