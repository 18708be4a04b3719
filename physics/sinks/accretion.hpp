// After each substep, a sink takes the gas above the threshold from the cells within its radius,
// with its share of momentum, heat and scalars. The field stays.
#pragma once

#include "physics/gas/gas_cell.hpp"
#include "physics/sinks/intake.hpp"
#include "physics/sinks/settings.hpp"

namespace dispatch::sinks {

template <class Real>
struct Accrete {
  static constexpr TeamPolicy kTeams{128};  // For the cells of one sink.

  PatchTable table;
  Bunch bunch;
  const Sinks* sinks;
  GasLaw law;
  Threshold threshold;
  Reports reports;
  bool measures;  ///< Whether to raise the table's rates to those of the changed cells.

  HOST_DEVICE void operator()(int item, const Team& team) const {
    TEAM_SHARED SinkSet touching;
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    touching.choose(sinks->masses.count, team,
                    [&](int sink) { return reach(record, sink).count() > 0; });
    team.synchronise();
    Real rate = 0;
    touching.for_each([&](int sink) { feed(record, sink, touching, rate, team); });
    if (measures) raise_to(&table.rates[patch], rate, team);
  }

 private:
  /// The patch's cells in the cube around a sink.
  HOST_DEVICE Box reach(const PatchRecord& record, int sink) const {
    const double edge = table.layout.patch, half = edge / 2;
    const Vector way = sinks->masses.towards(sink, position_of(table, record, {half, half, half}),
                                             table.tick->time);
    Box box;
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const auto index = [&](double shift) {
        return static_cast<int>(
            min(edge, max(0.0, half + 0.5 + (way[axis] + shift) * table.inverse_dx(record, axis))));
      };
      box.first[axis] = index(-sinks->masses.radius);
      box.size[axis] = index(sinks->masses.radius) - box.first[axis];
    }
    return box;
  }

  /// Of those that reach a cell, the one that binds it most. Ties go to the older one.
  HOST_DEVICE int owner_of(const Vector& position, const Vector& velocity,
                           const SinkSet& touching) const {
    const PointMasses& masses = sinks->masses;
    int owner = -1;
    double least = 0;
    touching.for_each([&](int sink) {
      const Vector way = masses.towards(sink, position, table.tick->time);
      if (dot(way, way) > square(masses.radius)) return;
      const Vector relative = velocity - masses.each[sink].velocity;
      const double energy =
          0.5 * dot(relative, relative) -
          masses.each[sink].strength / sqrt(dot(way, way) + square(masses.radius) / 5);
      if (owner >= 0 && energy >= least) return;
      owner = sink;
      least = energy;
    });
    return owner;
  }

  /// What a cell has lost: mass, momentum, and energy.
  HOST_DEVICE State<double, 5> take(const PatchRecord& record, const Int3& at, Real& rate) const {
    const Block<Real> state = table.start<Real>(record);
    const double most = threshold.in(law, table.layout, state, at);
    if (!(state.at(0, at) > most && most > 0)) return {};
    const auto before = in_double(stored_gas::density_and_momentum<Real>(state, at));
    GasCell<Real> cell(table.layout, state, at);
    cell.scale(most / cell.density);
    cell.store_scalars([](int /*number*/, double fraction) { return fraction; });
    const double gained = cell.store()[1];
    rate = max(rate, cell.cfl_rate(law, inverse_dx_of<Real>(table, record)));
    const auto lost = before - in_double(stored_gas::density_and_momentum<Real>(state, at));
    return table.cell_volume(record) *
           State<double, 5>{lost[0], lost[1], lost[2], lost[3], -gained};
  }

  HOST_DEVICE void feed(const PatchRecord& record, int sink, const SinkSet& touching, Real& rate,
                        const Team& team) const {
    const Block<Real> state = table.start<Real>(record);
    double mass = 0, energy = 0;
    std::array<Vector, 3> sums{};  // As in a Report.
    for_each_cell(reach(record, sink), team, [&](const Int3& at) {
      const Vector position = position_of(table, record, centre_of(at));
      const auto velocity =
          Vector::from([&](int axis) { return state.at(1 + axis, at) / state.at(0, at); });
      if (owner_of(position, velocity, touching) != sink) return;
      const State<double, 5> lost = take(record, at, rate);
      const Vector offset = -1.0 * sinks->masses.towards(sink, position, table.tick->time);
      const Vector momentum{lost[1], lost[2], lost[3]};
      mass += lost[0];
      energy += lost[4];
      sums = {sums[0] + lost[0] * offset, sums[1] + momentum, sums[2] + cross(offset, momentum)};
    });
    if (!team.any(mass != 0)) return;
    const auto total = [&](const Vector& own) {
      return Vector::from([&](int axis) { return team.sum(own[axis]); });
    };
    const Report report{sink,           record.key,     team.sum(mass),  total(sums[0]),
                        total(sums[1]), total(sums[2]), team.sum(energy)};
    if (team.lane == 0) reports.add(report);
  }
};

}  // namespace dispatch::sinks
