// Gravity's share in what changes a patch outside its own substeps.
#pragma once

#include "patches/surface.hpp"
#include "physics/gravity/attraction.hpp"
#include "physics/gravity/kick.hpp"

namespace dispatch {

/// Gravity's share of the mass that refluxing is about to move.
template <class Real>
struct KickRefluxedMass {
  PatchTable table;
  Bunch bunch;
  LoadedFormulas gravity;
  Attraction attraction;
  bool adiabatic;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const SurfaceShare share(table, bunch, item);
    const PatchRecord& record = share.record;
    for (unsigned rest = share.faces; rest != 0; rest &= rest - 1) {
      const GravityStep<Real> step(table, record, table.elapsed(record), adiabatic);
      GravityWork<double> kept;
      for_layer_cells(table.layout.cells(), record.register_faces, lowest_bit(rest), team,
                      [&](const Int3& cell, int face, const Int3& at) {
                        kept.add(kick_through(record, step, cell, face, at));
                      });
      record_gravity_work(table, record, Moment::start, kept, team);
    }
  }

 private:
  HOST_DEVICE GravityWork<Real> kick_through(const PatchRecord& record,
                                             const GravityStep<Real>& step, const Int3& cell,
                                             int face, const Int3& at) const {
    const int axis = face / 2;
    const Block<Real> mismatches = table.mismatches<Real>(record.slot, face);
    const Real inward = Real(1 - 2 * (face % 2)) / step.dx(axis);
    const State<Real, 4> change = inward * stored_gas::density_and_momentum<Real>(mismatches, at);
    const auto moment = [&](int along) -> Real* {
      const bool exists =
          table.layout.tracks_crossings && along != axis && along < table.layout.dimensions;
      return exists ? &mismatches.at(table.layout.moment_variable(axis, along), at) : nullptr;
    };
    // From where it crossed the face, the mass goes on to the cell's centre.
    const auto path = State<Real, 3>::from([&](int along) {
      if (along == axis) return Real(0.5) * mismatches.at(0, at);
      return moment(along) ? -inward * *moment(along) * Real(0.25) * step.dx(along) : Real(0);
    });
    const auto is_zero = [](const auto& state) { return state.values == decltype(state.values){}; };
    if (is_zero(change) && is_zero(path)) return {};

    const double time = table.tick->time - 0.5 * table.elapsed(record);
    const auto g =
        attraction.with<Real>(gravity(PatchPoints(table, record, time).point_at(centre_of(cell))),
                              table, record, cell, time);
    const Real work = sum_over_axes<3>([&](int along) { return g[along] * path[along]; });
    // Coldness is taken from the patch's other state, so that the order of faces cannot matter.
    const GravityKick<Real> kick = step.kick(g, table.layout, table.end<Real>(record), cell);
    const GravityWork<Real> kept =
        step.add(kick.gain({}, change, work), table.start<Real>(record), cell);
    UNROLL
    for (int along = 0; along < 3; ++along) {
      if (moment(along)) *moment(along) = 0;
    }
    return kept;
  }
};

/// A linear blend of two states whose velocities differ by g dt holds more than the blend of their
/// heat. This takes as much from the later one beforehand.
template <class Real>
struct OffsetBlendHeating {
  PatchTable table;
  Bunch bunch;
  LoadedFormulas gravity;
  Attraction attraction;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const auto done = static_cast<Real>(record.fraction_done(table.tick->index));
    if (done == 0) return;
    const Block<Real> start = table.start<Real>(record);
    const GravityStep<Real> step(table, record, table.dt(record), true);
    const double middle = table.tick->time - table.elapsed(record) + 0.5 * table.dt(record);
    GravityWork<double> kept;
    const PatchPoints points(table, record, middle);
    for_each_point(table.layout.cells(), team, gravity, points, WithoutState{},
                   [&](const Int3& at, const auto& values) {
                     const auto g = attraction.with<Real>(values, table, record, at, middle);
                     const GravityKick<Real> kick = step.kick(g, table.layout, start, at);
                     const Real kinetic = 2 * start.at(0, at) * sum_over_axes<3>([&](int axis) {
                                            return square(kick.half_kick[axis]);
                                          });
                     const Real excess = kick.cold * (1 - done) * kinetic;
                     table.end<Real>(record).at(stored_gas::kEnergy, at) -= excess;
                     kept.add<Real>({-done * excess, -done * excess});
                   });
    record_gravity_work(table, record, Moment::start, kept, team);
  }
};

/// Refining (`direction` 1) moves mass within each coarse cell, and merging (-1) moves it back.
/// This does the work for that on the fine patches.
template <class Real>
struct WorkWithinParents {
  PatchTable table;
  Bunch bunch;
  LoadedFormulas gravity;
  Attraction attraction;
  int direction;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> state = table.start<Real>(record);
    const GravityStep<Real> step(table, record, 0, true);
    const int children = 1 << table.layout.dimensions;
    GravityWork<double> kept;
    for_each_cell(
        coarsened(table.layout.cells(), table.layout.dimensions), team, [&](const Int3& parent) {
          const Int3 first = 2 * parent;
          const double time = table.tick->time;
          const auto g = attraction.with<Real>(
              gravity(PatchPoints(table, record, time)
                          .point_at({first[0] + 1.0, first[1] + 1.0, first[2] + 1.0})),
              table, record, first, time);
          Real mass = 0, work = 0;
          for (int n = 0; n < children; ++n) {
            const Real density = state.at(0, first + child_offset(n));
            mass += density;
            work += density * sum_over_axes<3>([&](int axis) {
                      return g[axis] * (child_offset(n)[axis] - Real(0.5)) * step.dx(axis);
                    });
          }
          for (int n = 0; n < children; ++n) {
            const Int3 at = first + child_offset(n);
            const Real share = direction * work * state.at(0, at) / mass;
            const Real withheld = share * step.kick(g, table.layout, state, at).cold;
            state.at(stored_gas::kEnergy, at) += share - withheld;
            kept.add<Real>({share - withheld, -withheld});
          }
        });
    record_gravity_work(table, record, Moment::start, kept, team);
  }
};

}  // namespace dispatch
