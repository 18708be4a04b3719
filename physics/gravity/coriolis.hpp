// The Coriolis force. The solver's predictor and gravity's kick take it at the start of a substep,
// with the other forces. It is then centred in time, so that it neither feeds nor damps an
// epicycle.
#pragma once

#include "physics/gravity/kick.hpp"
#include "physics/kernels/formula_points.hpp"
#include "physics/numerics/vectors.hpp"

namespace dispatch {

/// 2 v x Omega, from the density and the momentum.
template <class V>
HOST_DEVICE State<V, 3> coriolis_acceleration(const State<V, 4>& u, const Double3& rotation) {
  const V volume = reciprocal(u[0]);
  return cross(
      State<V, 3>::from([&](int n) { return product(u[1 + n], volume); }),
      State<V, 3>::from([&](int n) { return V(static_cast<RealOf<V>>(2 * rotation[n])); }));
}

/// Adds it to gravity's scratch. Walls mirror it as they mirror gravity.
template <class Real>
struct AddCoriolis {
  using One = Shape<Real, 1, 3, false>;

  PatchTable table;
  Bunch bunch;
  Double3 rotation;
  FieldPlace field;

  FLATTEN HOST_DEVICE void operator()(int item, const Team& team) const {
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
          coriolis_acceleration(stored_gas::density_and_momentum<Real>(
                                    views.blocks[direction_of(original, edge)], original),
                                rotation);
      UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if (axis >= table.layout.dimensions) continue;
        block.at(axis, at) += (at_wall ? points.sign<Real>(axis, at[axis]) : 1) * pull[axis];
      }
    });
  }
};

/// Replaces its share of the kick by that of the mean momentum (Crank-Nicolson). V is a number on
/// the GPU, and a SIMD pack on the CPU.
template <class V>
struct CentreCoriolis {
  using Real = RealOf<V>;
  using Vector = State<V, 3>;

  PatchTable table;
  Bunch bunch;
  Double3 rotation;

  FLATTEN HOST_DEVICE void operator()(int item, const Team& team) const {
    using namespace stored_gas;
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> start = table.start<Real>(record), end = table.end<Real>(record);
    const double dt = table.dt(record);
    const Vector angle =
        Vector::from([&](int n) { return V(static_cast<Real>(dt * rotation[n])); });
    GravityWork<V> work;
    for_each_pack<V>(table.layout.cells(), team, [&](const Int3& at) {
      const auto before = density_and_momentum<V>(start, at),
                 after = density_and_momentum<V>(end, at);
      const V energy = has_energy(table.layout) ? load_as<V>(&end.at(kEnergy, at)) : V(0);
      const Vector kick = V(static_cast<Real>(dt / 2)) * (before[0] + after[0]) *
                          coriolis_acceleration(before, rotation);
      const Vector kicked{after[1], after[2], after[3]};
      const Vector missing =
          cross(Vector{before[1], before[2], before[3]} + kicked, angle) -
          Vector::from([&](int n) { return n < table.layout.dimensions ? kick[n] : V(0); });
      const Vector change = turned_implicitly(missing, angle);
      UNROLL
      for (int n = 0; n < 3; ++n) store_to(&end.at(kMomentum + n, at), kicked[n] + change[n]);
      if (!has_energy(table.layout)) return;
      const V gain = select(after[0] > V(0),
                            dot(kicked + V(0.5) * change, change) * reciprocal(after[0]), V(0));
      store_to(&end.at(kEnergy, at), energy + gain);
      work.energy = work.energy + gain;
    });
    record_gravity_work(table, record, Moment::end, work, team);
  }
};

struct Job;
/// Launches CentreCoriolis with packs.
void centre_coriolis_on_cpu(const Job& job, const Double3& rotation);

}  // namespace dispatch
