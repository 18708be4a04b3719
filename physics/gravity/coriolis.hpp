// The Coriolis force. The solver's predictor and gravity's kick take it at the start of a substep,
// with the other forces. It is then centred in time, so that it neither feeds nor damps an
// epicycle.
#pragma once

#include "physics/gas/gas_cell.hpp"
#include "physics/gravity/kick.hpp"
#include "physics/kernels/formula_points.hpp"

namespace dispatch {

template <class Real>
HOST_DEVICE State<Real, 3> cross(const State<Real, 3>& a, const State<Real, 3>& b) {
  return State<Real, 3>::from([&](int n) {
    return product(a[(n + 1) % 3], b[(n + 2) % 3]) - product(a[(n + 2) % 3], b[(n + 1) % 3]);
  });
}

/// 2 v x Omega.
template <class Real>
HOST_DEVICE State<Real, 3> coriolis_acceleration(const Block<Real>& state, const Int3& at,
                                                 const Double3& rotation) {
  const Real volume = reciprocal(state.at(stored_gas::kDensity, at));
  return cross(State<Real, 3>::from(
                   [&](int n) { return product(state.at(stored_gas::kMomentum + n, at), volume); }),
               State<Real, 3>::from([&](int n) { return static_cast<Real>(2 * rotation[n]); }));
}

/// Adds it to gravity's scratch. Walls mirror it as they mirror gravity.
template <class Real>
struct AddCoriolis {
  using One = Shape<Real, 1, 3, false>;

  PatchTable table;
  Bunch bunch;
  Double3 rotation;
  FieldPlace field;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item], edge = table.layout.patch;
    const PatchRecord& record = table.records[patch];
    TEAM_SHARED Views<One> views;
    views.find(table, patch, bunch.first_scratch + item, team);
    team.synchronise();
    const Block<Real> block = table.in_cells<Real>(bunch.first_scratch + item, field);
    const ImagePoints points(table, record, 0);
    const bool at_wall = table.touches_wall(record);
    for_each_cell(table.layout.cells_with_halo(), team, [&](const Int3& at) {
      const Int3 original = at_wall ? points.original(at) : at;
      const auto pull =
          coriolis_acceleration(views.blocks[direction_of(original, edge)], original, rotation);
      UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if (axis >= table.layout.dimensions) continue;
        block.at(axis, at) += (at_wall ? points.sign<Real>(axis, at[axis]) : 1) * pull[axis];
      }
    });
  }
};

/// Replaces its share of the kick by that of the mean momentum (Crank-Nicolson).
template <class Real>
struct CentreCoriolis {
  PatchTable table;
  Bunch bunch;
  Double3 rotation;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    using Vector = State<double, 3>;
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> start = table.start<Real>(record), end = table.end<Real>(record);
    const double dt = table.dt(record);
    const Vector angle = dt * Vector{rotation};
    const double shrink = 1 / (1 + sum_over_axes<3>([&](int n) { return square(angle[n]); }));
    GravityWork<double> work;
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      const auto before = in_double(stored_gas::density_and_momentum<Real>(start, at));
      const auto after = in_double(stored_gas::density_and_momentum<Real>(end, at));
      const Vector pull = in_double(coriolis_acceleration(start, at, rotation));
      const Vector kicked{after[1], after[2], after[3]};
      const Vector known =
          cross(Vector{before[1], before[2], before[3]}, angle) + Vector::from([&](int n) {
            const bool is_kicked = n < table.layout.dimensions;
            return kicked[n] - (is_kicked ? 0.5 * dt * (before[0] + after[0]) * pull[n] : 0);
          });
      // The solution of m = known + m x angle.
      const double along = sum_over_axes<3>([&](int n) { return angle[n] * known[n]; });
      const Vector momentum = shrink * (known + cross(known, angle) + along * angle);
      UNROLL
      for (int n = 0; n < 3; ++n)
        end.at(stored_gas::kMomentum + n, at) = static_cast<Real>(momentum[n]);
      // A cell that has failed must stay as it is for the flux correction.
      if (!stored_gas::has_energy(table.layout) || !(after[0] > 0)) return;
      const double gain = GasCell<Real>::kinetic_energy(after[0], momentum) -
                          GasCell<Real>::kinetic_energy(after[0], kicked);
      end.at(stored_gas::kEnergy, at) += static_cast<Real>(gain);
      work.energy += gain;
    });
    record_gravity_work(table, record, Moment::end, work, team);
  }
};

}  // namespace dispatch
