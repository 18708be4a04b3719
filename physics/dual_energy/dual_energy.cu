#include "physics/dual_energy/dual_energy.hpp"

#include "physics/dual_energy/face_gas.hpp"
#include "physics/dual_energy/switch.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/numerics/flux_recorder.hpp"
#include "physics/numerics/muscl_hancock.hpp"

namespace dispatch {
namespace {

using namespace stored_gas;

template <class Real>
HOST_DEVICE Real total_with(Real ordered, Real internal) {
  return ordered + max(internal, Gas<Real>::least_heat(ordered));
}

template <class Real>
struct MatchHaloEnergies {
  PatchTable table;
  Bunch bunch;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const Layout& layout = table.layout;
    const int patch = bunch.patches[item];
    const int reach = direction_reach(layout.dimensions);
    for (int direction = kSelf - reach; direction <= kSelf + reach; ++direction) {
      // A mirror image must match its original, or the wall would leak.
      if (table.reads_in_place(patch, table.halo_source(patch, direction))) continue;
      const Block<Real> halo = table.halo_slab<Real>(bunch.first_scratch + item, direction);
      for_each_cell(slab(layout.dimensions, layout.patch, direction, kHalo), team,
                    [&](const Int3& at) { match(halo, at); });
    }
  }

 private:
  HOST_DEVICE void match(const Block<Real>& halo, const Int3& at) const {
    const Conserved<Real> u = conserved(table.layout, halo, at);
    halo.at(kEnergy, at) =
        total_with(Gas<Real>::ordered_energy(u), halo.at(table.layout.first_auxiliary(), at));
  }
};

/// de/dt + div(e v) = -p div v.
template <class One>
struct AdvanceInternalEnergy {
  using Real = typename One::Real;
  static constexpr int kDimensions = One::kDimensions;

  PatchTable table;
  Bunch bunch;
  Gas<Real> gas;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const FaceGas<Real, kDimensions> faces(table, bunch.first_scratch + item);
    const FluxRecorder<One> recorder{table, record.slot, record.register_faces};
    const auto spacing = Spacing<Real>::of(table, record);
    const Block<Real> start = table.start<Real>(record), end = table.end<Real>(record);
    const int variable = table.layout.first_auxiliary();
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      // Of volume and of internal energy.
      const auto outflow = sum_over_axes<kDimensions>([&](int axis) {
        const auto through = [&](int side) {
          const Int3 face = moved(at, axis, side);
          const Real speed = faces.velocity.at(axis, face);
          const Real flux =
              product(speed, faces.pressure.at(axis, face) * gas.inverse_gamma_less_one);
          if (record.register_faces != 0) recorder.scalar(axis, face, variable, flux);
          return State<Real, 2>{speed, flux};
        };
        return spacing.dt_over_dx[axis] * (through(1) - through(0));
      });
      // Half of the work comes before the fluxes, and half after them.
      const Real factor = exp_of_small(Real(-0.5) * gas.gamma_less_one * outflow[0]);
      const Real before = start.at(variable, at);
      constexpr Real kLeastShareLeft = 0.01;
      end.at(variable, at) = max(factor * (factor * before - outflow[1]), kLeastShareLeft * before);
    });
  }

 private:
  /// To second order, and positive for any x.
  HOST_DEVICE static Real exp_of_small(Real x) {
    const Real growth = 1 + abs(x) * (1 + Real(0.5) * abs(x));
    return x < 0 ? reciprocal(growth) : growth;
  }
};

template <class One>
struct ReconcileEnergies {
  using Real = typename One::Real;
  static constexpr int kDimensions = One::kDimensions;

  PatchTable table;
  Bunch bunch;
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
    for_each_cell(table.layout.cells(), team,
                  [&](const Int3& at) { added += reconcile(record, state, views, at); });
    added = team.sum(added) * table.domain.cell_volume(record.key.level);
    if (team.lane == 0) table.record_addition(record, moment, {.floor_energy = added});
  }

 private:
  HOST_DEVICE bool has_halos() const { return change == Change::substep || change == Change::redo; }

  /// Returns the change of the total energy. A second call changes nothing.
  HOST_DEVICE double reconcile(const PatchRecord& record, const Block<Real>& state,
                               const Views<One>& views, const Int3& at) const {
    const Conserved<Real> u = conserved(table.layout, state, at);
    const bool remembers = has_halos() && table.has_registers;
    if (!(u[kDensity] > 0) || std::isnan(u[kEnergy])) {  // A failure must stay one.
      if (remembers) table.is_warm(record, at) = 0;
      return 0;
    }
    Real& carried = state.at(table.layout.first_auxiliary(), at);
    const Real ordered = Gas<Real>::ordered_energy(u);
    const Real internal = u[kEnergy] - ordered;
    const Real total = total_with(ordered, carried);
    const bool agree = internal == carried || total == u[kEnergy];
    if (agree && !(remembers && change == Change::substep)) return 0;
    const bool warm = change == Change::correction ? table.is_warm(record, at) != 0
                                                   : is_shocked_or_warm(u, internal, views, at);
    if (remembers) table.is_warm(record, at) = warm;
    if (agree) return 0;
    if (!(carried > 0) || (warm && resolves_internal_energy(u, internal))) {
      carried = max(internal, Gas<Real>::least_heat(ordered));
      return 0;
    }
    state.at(kEnergy, at) = total;
    return static_cast<double>(total) - u[kEnergy];
  }

  HOST_DEVICE bool is_shocked_or_warm(const Conserved<Real>& u, Real internal,
                                      const Views<One>& views, const Int3& at) const {
    const int edge = table.layout.patch;
    const auto is_known = [&](const Int3& cell) {
      return has_halos() || direction_of(cell, edge) == kSelf;
    };
    const auto block = [&](const Int3& cell) -> const Block<Real>& {
      return views.blocks[direction_of(cell, edge)];
    };
    const auto motion = [&](const Int3& cell) {
      return Motion<Real>(density_and_momentum(block(cell), cell));
    };

    const Motion<Real> own = motion(at);
    Real mixing = energy_of_mixing(own, Motion<Real>({u[0], u[1], u[2], u[3]}));
    Real coldest = std::numeric_limits<Real>::max(), warmest = 0;
    UNROLL
    for (int face = 0; face < 2 * kDimensions; ++face) {
      const Int3 cell = moved(at, face / 2, 2 * (face % 2) - 1);
      if (!is_known(cell)) continue;
      mixing = max(mixing, energy_of_mixing(own, motion(cell)));
      if (!has_halos()) continue;  // Other threads are writing its energies.
      const Real beside = block(cell).at(table.layout.first_auxiliary(), cell);
      coldest = min(coldest, beside);
      warmest = max(warmest, beside);
    }
    if (is_warm(internal, coldest, warmest, mixing)) return true;

    NO_UNROLL
    for (int axis = 0; axis < kDimensions; ++axis) {
      if (!is_known(moved(at, axis, -2)) || !is_known(moved(at, axis, 2))) continue;
      std::array<Real, 5> densities, velocities;
      UNROLL
      for (int n = 0; n < 5; ++n) {
        const Int3 cell = moved(at, axis, n - 2);
        densities[n] = block(cell).at(kDensity, cell);
        velocities[n] = block(cell).at(kMomentum + axis, cell) * reciprocal(densities[n]);
      }
      if (is_shock(densities, velocities, mixing)) return true;
    }
    return false;
  }
};

template <class Real>
struct ConvertEntropy {
  PatchTable table;
  Bunch bunch;
  double gamma;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const Block<Real> state = table.start<Real>(table.records[bunch.patches[item]]);
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      Real& carried = state.at(table.layout.first_auxiliary(), at);
      const double density = state.at(kDensity, at);
      carried = static_cast<Real>(carried * std::pow(density, gamma - 1) / (gamma - 1));
    });
  }
};

}  // namespace

void match_halo_energies(const Job& job) {
  if (job.table.has_registers) launch_in_precision<MatchHaloEnergies>(job);
}

void advance_internal_energy(const Job& job, double gamma) {
  with_shape(job.table.layout, [&]<class One>(One) {
    launch<AdvanceInternalEnergy<One>>(job, Gas<typename One::Real>(gamma));
  });
}

void reconcile_energies(const Job& job, Change change) {
  with_shape(job.table.layout,
             [&]<class One>(One) { launch<ReconcileEnergies<One>>(job, change); });
}

void convert_entropy(const Job& job, double gamma) {
  launch_in_precision<ConvertEntropy>(job, gamma);
}

}  // namespace dispatch
