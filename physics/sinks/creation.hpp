// Finds the places for new sinks, with the checks of Federrath et al. (2010) in the sphere that a
// sink would have: the gas is over the threshold, clear of sinks, at the least potential,
// converging, Jeans unstable and bound.
#pragma once

#include "physics/gravity/potential.hpp"
#include "physics/integrands.hpp"
#include "physics/sinks/intake.hpp"

namespace dispatch::sinks {

/// In the state at the start of the substep, which has its halo. A patch reports its densest.
template <class Real, int Edge = 0>
struct FindCollapse {
  using Usual = FindCollapse<Real, kUsualPatch>;
  using Tile = Columns<3, 16>;
  static constexpr TeamPolicy kTeams{Tile::kThreads, 3};

  PatchTable table;
  Bunch bunch;
  const Sinks* sinks;
  GasLaw law;
  Threshold threshold;
  int level;  ///< The only one on which sinks form.
  Reports reports;

  bool is_usual() const { return table.layout.is_usual(); }
  HOST_DEVICE Layout layout() const { return table.layout.known<3, Edge>(); }

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    if (record.key.level != level) return;
    const Block<Real> state = table.start<Real>(record);
    const Box cells = layout().cells();
    double densest = 0;
    int best = 0;
    for_each_candidate(record, team, [&](const Int3& at) {
      const double density = state.at(0, at);
      if (density < densest || density <= threshold.in(law, layout(), state, at)) return;
      if (density == densest && cells.number(at) > best) return;
      if (!collapses(patch, bunch.first_scratch + item, at)) return;
      densest = density;
      best = cells.number(at);
    });
    if (!team.any(densest > 0)) return;
    const double most = team.max(densest);
    const double first = -team.max(densest == most ? -best : -cells.count());
    if (team.lane != 0) return;
    const Int3 at = cells.cell(static_cast<int>(first));
    reports.add({Report::kNewSink,
                 record.key,
                 most,
                 position_of(table, record, centre_of(at)),
                 Vector::from([&](int axis) { return state.at(1 + axis, at) / most; }),
                 {}});
  }

 private:
  /// A quick test that most cells fail: for a least potential along z, within a tile.
  template <class Body>
  HOST_DEVICE void for_each_candidate(const PatchRecord& record, const Team& team,
                                      const Body& body) const {
    const auto stored = StoredPotential<Real>::in(table, in_global_memory(record.slot));
    const auto ahead = static_cast<Real>(table.tick->time - stored.header->time);
    const Box cells = layout().cells();
    for (int n = 0; n < Tile::tiles(cells); ++n) {
      const Box tile = Tile::tile(cells, n);
      typename Tile::template Private<Real> potential;
      typename Tile::template PerColumn<unsigned> ruled_out{};
      Tile::each_load(tile, cells.size, team, [&](const Int3& at, int cell) {
        potential[at] = stored.difference(cell, ahead);
      });
      Tile::each(moved(tile.size, 2, -1), team, [&](const Int3& at) {
        const Real here = potential[at], above = potential[moved(at, 2, 1)];
        ruled_out[at] |= ((here > above ? 1U : 0U) | (above > here ? 2U : 0U)) << at[2];
      });
      Tile::in_turn(tile.size, team, [&](const Int3& at) {
        for (unsigned rest = ~ruled_out[at] & ((1U << tile.size[2]) - 1); rest != 0;
             rest &= rest - 1)
          body(tile.first + moved(at, 2, lowest_bit(rest)));
      });
    }
  }

  /// Calls `body(cell, offset)` for the cells of the sphere, until that returns false.
  template <class Body>
  HOST_DEVICE bool all_in_sphere(const PatchRecord& record, const Int3& centre,
                                 const Body& body) const {
    constexpr int kAround = 5 * 5 * 5;
    const Box around = grown({}, 3, kHalo);
    NO_UNROLL
    for (int n = 0; n < kAround; ++n) {
      const Int3 step = around.cell(n);
      const auto offset =
          Vector::from([&](int axis) { return step[axis] * table.dx(record, axis); });
      if (dot(offset, offset) <= square(sinks->masses.radius) && !body(centre + step, offset))
        return false;
    }
    return true;
  }

  HOST_DEVICE double potential_at(int patch, const Int3& at) const {
    const LeafCell place = LeafCell::of(table, patch, at);
    return potential_in(table, *place.record, place.cell, table.tick->time);
  }

  HOST_DEVICE bool collapses(int patch, int scratch_slot, const Int3& centre) const {
    const PatchRecord& record = table.records[patch];
    const Vector position = position_of(table, record, centre_of(centre));
    for (int sink = 0; sink < sinks->masses.count; ++sink) {
      const Vector way = sinks->masses.towards(sink, position, table.tick->time);
      if (dot(way, way) < square(2 * sinks->masses.radius)) return false;
    }

    const auto is_inside = [&](const Int3& at) { return table.patch_at(patch, at) != kOutside; };
    const double least = potential_at(patch, centre);
    double highest = least;
    const bool is_lowest =
        all_in_sphere(record, centre, [&](const Int3& at, const Vector& /*offset*/) {
          const double potential = is_inside(at) ? potential_at(patch, at) : least;
          highest = max(highest, potential);
          return potential >= least;
        });
    if (!is_lowest) return false;
    double mass = 0, binding = 0, heat = 0, kinetic_and_magnetic = 0, expansion = 0;
    Vector momentum{}, moment{};
    all_in_sphere(record, centre, [&](const Int3& at, const Vector& offset) {
      if (!is_inside(at)) return true;
      const Block<Real> view =
          table.view<Real>(patch, scratch_slot, direction_of(at, layout().patch));
      const auto w = in_double(law.primitive<Real>(layout(), view, at));
      const Vector velocity{w[1], w[2], w[3]};
      mass += w[0];
      momentum = momentum + w[0] * velocity;
      moment = moment + w[0] * offset;
      binding += w[0] * (highest - potential_at(patch, at));
      heat += 1.5 * w[stored_gas::kEnergy];
      kinetic_and_magnetic +=
          0.5 * (w[0] * dot(velocity, velocity) + stored_gas::Gas<double>::field_squared(w));
      expansion += w[0] * dot(velocity, offset);
      return true;
    });
    // In the frame of the centre of mass.
    kinetic_and_magnetic -= 0.5 * dot(momentum, momentum) / mass;
    expansion -= dot(momentum, moment) / mass;
    return expansion <= 0 && binding > 2 * heat && binding > heat + kinetic_and_magnetic;
  }
};

}  // namespace dispatch::sinks
