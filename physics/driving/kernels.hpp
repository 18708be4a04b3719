// What the force would do to the gas, and the impulse along it.
#pragma once

#include <utility>

#include "patches/patch_part.hpp"
#include "physics/driving/force_field.hpp"
#include "physics/driving/response.hpp"

namespace dispatch::force_field {

using namespace stored_gas;

/// Summing the force then hides the wait for memory.
template <class Real>
HOST_DEVICE void prefetch_gas(const PatchTable& table, int patch, const Team& team) {
  prefetch(table.start<Real>(table.records[patch]), table.layout.cells(), table.layout.solved(),
           team);
}

template <class Force, bool Adiabatic>
struct MeasureResponse {
  using Real = typename Force::Real;

  PatchTable table;
  Bunch bunch;
  Force force;
  ExactSum* responses;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    prefetch_gas<Real>(table, patch, team);
    const auto own = force.template sum_over_cells<kResponses>(
        table, patch, team,
        [&](const Block<Real>& state, const Int3& at, const State<Real, 4>& u,
            const std::array<Real, 3>& a) {
          const Real kinetic = Gas<Real>::kinetic_energy(moving(u));
          Real thermal = 0;
          if constexpr (Adiabatic) {
            const auto whole = with_energy(moving(u), table.layout, state, at);
            thermal = whole[kEnergy] - Gas<Real>::kinetic_and_magnetic_energy(whole);
          }
          return State<Real, kResponses>{u[0],
                                         u[1],
                                         u[2],
                                         u[3],
                                         u[0] * a[0],
                                         u[0] * a[1],
                                         u[0] * a[2],
                                         u[1] * a[0] + u[2] * a[1] + u[3] * a[2],
                                         u[0] * (square(a[0]) + square(a[1]) + square(a[2])),
                                         kinetic,
                                         thermal};
        });
    add_over_team(team, own, table.cell_volume(table.records[patch]), responses);
  }
};

template <class Force, bool Adiabatic>
struct Kick {
  using Real = typename Force::Real;

  PatchTable table;
  Bunch bunch;
  Force force;
  Gas<Real> gas;
  Real sound_speed_squared;  ///< If it is isothermal.
  Real strength;
  std::array<Real, 3> mean;
  ExactSum* added;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const auto inverse_dx = inverse_dx_of<Real>(table, table.records[patch]);
    Real rate = 0;
    prefetch_gas<Real>(table, patch, team);
    const auto own = force.template sum_over_cells<1>(
        table, patch, team,
        [&](const Block<Real>& state, const Int3& at, const State<Real, 4>& u,
            const std::array<Real, 3>& a) {
          Conserved<Real> w;
          const Real gained = kick(state, at, u, a, w);
          rate = max(rate, cfl_rate<3>(gas, w, inverse_dx));
          return State<Real, 1>{gained};
        });
    raise_to(&table.rates[patch], rate, team);
    add_over_team(team, own, table.cell_volume(table.records[patch]), added);
  }

 private:
  /// Returns the energy gained, from the values as they are stored. `w` becomes the primitive
  /// state.
  HOST_DEVICE Real kick(const Block<Real>& state, const Int3& at, const State<Real, 4>& u,
                        const std::array<Real, 3>& a, Conserved<Real>& w) const {
    State<Real, 4> kicked = u;
    Real work = 0;
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int n = kMomentum + axis;
      kicked[n] = u[n] + u[kDensity] * strength * (a[axis] - mean[axis]);
      state.at(n, at) = kicked[n];
      work += (kicked[n] - u[n]) * (kicked[n] + u[n]);
    }
    work *= Real(0.5) * reciprocal(u[kDensity]);
    if constexpr (Adiabatic) {
      auto whole = with_energy(moving(kicked), table.layout, state, at);
      const Real kinetic_and_magnetic = Gas<Real>::kinetic_and_magnetic_energy(whole);
      const Real after =
          max(kinetic_and_magnetic + Gas<Real>::least_internal_energy(kinetic_and_magnetic),
              whole[kEnergy] + work);
      state.at(kEnergy, at) = after;
      work = after - std::exchange(whole[kEnergy], after);
      w = gas.primitive(whole);
    } else {
      w = gas.primitive(with_field(moving(kicked), table.layout, state, at));
      w[kEnergy] = sound_speed_squared * w[kDensity];
    }
    return work;
  }
};

}  // namespace dispatch::force_field
