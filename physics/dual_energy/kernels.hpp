// Dual energy's passes over a patch, where the solver's kernel does not do their work itself. V is
// a number on the GPU, and a SIMD pack on the CPU.
#pragma once

#include "physics/dual_energy/face_gas.hpp"
#include "physics/dual_energy/switch.hpp"
#include "physics/job.hpp"
#include "physics/numerics/flux_recorder.hpp"

namespace dispatch {

template <class V, int Dimensions>
struct AdvanceInternalEnergy {
  using Real = RealOf<V>;

  PatchTable table;
  Bunch bunch;
  CoupledFields fields;
  stored_gas::Gas<Real> gas;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const FaceGas<Real, Dimensions> faces(table, bunch.first_scratch + item, fields);
    const auto spacing = Spacing<Real>::of(table, record);
    const Block<Real> start = table.start<Real>(record), end = table.end<Real>(record);
    const int variable = table.layout.internal_energy.first;
    for_each_pack<V>(table.layout.cells(), team, [&](const Int3& at) {
      const auto outflow = sum_over_axes<Dimensions>([&](int axis) {
        const auto through = [&](int side) {
          return faces.template read<V>(axis, moved(at, axis, side))
              .fluxes(gas.inverse_gamma_less_one);
        };
        return V(spacing.dt_over_dx[axis]) * (through(1) - through(0));
      });
      store_to(&end.at(variable, at),
               advanced_internal_energy<V>(load_as<V>(&start.at(variable, at)), outflow,
                                           gas.gamma_less_one));
    });
    for (unsigned rest = record.register_faces; rest != 0; rest &= rest - 1) {
      const int face = lowest_bit(rest);
      const Block<Real> kept = table.fluxes<Real>(record.slot, face);
      for_each_cell(table.layout.register_box(face), team, [&](const Int3& at) {
        kept.at(variable, at) =
            faces.template read<Real>(face / 2, at).fluxes(gas.inverse_gamma_less_one)[0];
      });
    }
  }
};

/// What has just changed the two energies.
enum class Change {
  substep,          ///< In the end state. Needs halos.
  flux_correction,  ///< The same, in some cells.
  reflux,           ///< Or a substep cut short. Each cell keeps the choice of its substep.
  regrid,           ///< Each cell chooses by its neighbours within the patch. V must be a number.
};

/// Makes the two agree. What that adds to the total is tallied with the floors.
template <class V, int Dimensions>
struct ReconcileEnergies {
  using Real = RealOf<V>;
  using One = Shape<Real, 1, Dimensions, false>;

  PatchTable table;
  Bunch bunch;
  CoupledFields fields;
  Change change;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    const Moment moment = has_halos() ? Moment::end : Moment::start;
    const Block<Real> state = table.state_at<Real>(record, moment);
    // The gas around a cell is that from before the change, where there is any.
    TEAM_SHARED Views<One> views;
    if (has_halos()) {
      views.find(table, patch, bunch.first_scratch + item, team);
    } else if (team.lane == 0) {
      views.blocks[kSelf] = state;
    }
    team.synchronise();

    double added = 0;
    for_each_pack<V>(table.layout.cells(), team,
                     [&](const Int3& at) { added += reconcile(record, state, views, at); });
    if (!team.any(added != 0)) return;
    added = team.sum(added) * table.cell_volume(record);
    if (team.lane == 0) table.record_addition(record, moment, {.floor_energy = added});
  }

 private:
  HOST_DEVICE bool has_halos() const { return change <= Change::flux_correction; }

  /// Returns the change of the total energy.
  HOST_DEVICE double reconcile(const PatchRecord& record, const Block<Real>& state,
                               const Views<One>& views, const Int3& at) const {
    using stored_gas::kEnergy;
    const auto u = stored_gas::conserved<V>(table.layout, state, at);
    Real* carried = &state.at(table.layout.internal_energy.first, at);
    Energies<V> energies(table.layout, u, load_as<V>(carried));
    const bool remembers = has_halos() && fields.warm.exists();
    const bool chooses_everywhere = remembers && change == Change::substep;
    const MaskOf<V> chooses =
        chooses_everywhere ? V(0) < V(1) : energies.disagree() || !energies.is_sound();
    if (!any(chooses)) return 0;

    std::uint8_t* marks =
        table.cached<std::uint8_t>(record, fields.warm) + table.layout.cells().number(at);
    const MaskOf<V> warm = change == Change::reflux
                               ? from_lanes<V>([&](int lane) { return marks[lane]; }) > V(0)
                               : is_shocked_or_warm(u, energies.from_total(), views, at);
    for (int lane = 0; remembers && lane < kLanesOf<V>; ++lane) {
      if (lane_of(chooses, lane)) marks[lane] = lane_of(warm && energies.is_sound(), lane);
    }
    const MaskOf<V> differ = energies.disagree();
    energies.reconcile(warm);
    store_to(carried, energies.carried);
    if (!any(differ && !(energies.total == u[kEnergy]))) return 0;
    store_to(&state.at(kEnergy, at), energies.total);
    return sum_of_lanes(select(differ, energies.total - u[kEnergy], V(0)));
  }

  HOST_DEVICE MaskOf<V> is_shocked_or_warm(const stored_gas::Conserved<V>& u, const V& internal,
                                           const Views<One>& views, const Int3& at) const {
    const int edge = table.layout.patch;
    const auto is_known = [&](const Int3& cell) {
      return has_halos() || direction_of(cell, edge) == kSelf;
    };
    const auto motion = [](const auto& stored) {
      return Motion<V>::of_conserved(State<V, 4>::from(stored));
    };

    const Motion<V> own = motion(stored_at<V>(views, edge, at));
    V mixing = energy_of_mixing(own, Motion<V>::of_conserved(u));
    V coldest = V(std::numeric_limits<Real>::max()), warmest = V(0);
    UNROLL
    for (int face = 0; face < 2 * Dimensions; ++face) {
      const Int3 cell = moved(at, face / 2, 2 * (face % 2) - 1);
      if (!is_known(cell)) continue;
      const auto stored = stored_at<V>(views, edge, cell);
      mixing = max(mixing, energy_of_mixing(own, motion(stored)));
      if (!has_halos()) continue;  // Other threads are writing its energies.
      const V beside = stored(table.layout.internal_energy.first);
      coldest = min(coldest, beside);
      warmest = max(warmest, beside);
    }
    MaskOf<V> warm = max(internal, warmth_around(coldest, warmest)) > mixing;
    NO_UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      if (!any(!warm) || !is_known(moved(at, axis, -2)) || !is_known(moved(at, axis, 2))) continue;
      warm = warm || is_shock_along(axis, views, edge, at, mixing);
    }
    return warm;
  }
};

// These launch the kernels above with packs.
void advance_internal_energy_on_cpu(const Job& job, const CoupledFields& fields, double gamma);
void reconcile_energies_on_cpu(const Job& job, const CoupledFields& fields, Change change);

}  // namespace dispatch
