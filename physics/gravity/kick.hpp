// What gravity gives one cell: momentum, and the energy that goes with it.
#pragma once

#include "physics/gas/stored_gas.hpp"
#include "physics/numerics/slopes.hpp"

namespace dispatch {

/// Gravity's work can be taken on the mass that crosses a cell's faces, which conserves energy in a
/// uniform field, or on the cell's momentum, which leaves its internal energy alone. They differ by
/// up to the weight of the cell times its width, and in fast gas that builds up as it crosses many
/// cells. This is the share that is taken on the momentum: 0 in warm gas, and 1 in cold.
template <class V>
HOST_DEVICE V coldness(const V& weight_times_width, const V& kinetic, const V& internal) {
  constexpr RealOf<V> kWarmBelow = 0.05;  // Of the internal energy. It is cold from twice that on.
  const V inverse = reciprocal(internal);
  const V supersonic = max(V(1), kinetic * inverse);
  const V share = weight_times_width * inverse * supersonic * V(1 / kWarmBelow) - V(1);
  return select(internal > V(0), saturate(share), V(1));
}

template <class V>
struct GravityWork {
  V energy = V(0);
  V error = V(0);  ///< The part of it beyond the work on the mass flux.

  template <class Other>
  HOST_DEVICE void add(const GravityWork<Other>& more) {
    energy = energy + more.energy;
    error = error + more.error;
  }
};

/// Gravity in one cell over one substep.
template <class V>
struct GravityKick {
  struct Gain {
    State<V, 3> momentum;
    GravityWork<V> work;
  };

  State<V, 3> half_kick{};  ///< g dt / 2.
  V cold = V(0);

  /// Half a kick for the density and momentum `before` the fluxes, and half for those `after` them,
  /// which in free fall is exact. It is linear, so a correction of the fluxes passes nothing as
  /// `before` and its change as `after`.
  HOST_DEVICE Gain gain(const State<V, 4>& before, const State<V, 4>& after,
                        const V& work_on_mass_flux) const {
    const State<V, 3> impulse = (before[0] + after[0]) * half_kick;
    const V work_on_momentum = sum_over_axes<3>([&](int axis) {
      const V h = half_kick[axis];
      return h * ((before[1 + axis] + after[1 + axis]) + impulse[axis] +
                  V(0.5) * h * (before[0] - after[0]));
    });
    const V error = cold * (work_on_momentum - work_on_mass_flux);
    return {impulse, {work_on_mass_flux + error, error}};
  }
};

/// What the kicks of a patch's cells have in common.
template <class Real>
class GravityStep {
 public:
  GravityStep() = default;
  /// `adiabatic` says whether the gas stores an energy.
  HOST_DEVICE GravityStep(const PatchTable& table, const PatchRecord& record, double dt,
                          bool adiabatic)
      : dx_(State<Real, 3>::from(
            [&](int axis) { return static_cast<Real>(table.dx(record, axis)); })),
        half_dt_(static_cast<Real>(0.5 * dt)),
        adiabatic_(adiabatic) {}

  HOST_DEVICE Real dx(int axis) const { return dx_.pick(axis); }

  /// `g` is 0 along an unused axis.
  template <class V>
  HOST_DEVICE GravityKick<V> kick(const State<V, 3>& g, const V& density, const V& kinetic,
                                  const V& internal) const {
    const V potential = sum_over_axes<3>([&](int axis) { return abs(g[axis]) * V(dx_[axis]); });
    return {V(half_dt_) * g, coldness(density * potential, kinetic, internal)};
  }
  template <class V>
  HOST_DEVICE GravityKick<V> kick(const State<V, 3>& g) const {
    return {V(half_dt_) * g};
  }
  /// `state` says how cold the cell is.
  template <class V>
  HOST_DEVICE GravityKick<V> kick(const State<V, 3>& g, const Layout& layout,
                                  const Block<Real>& state, const Int3& at) const {
    using Gas = stored_gas::Gas<V>;
    if (!adiabatic_) return kick(g);
    const auto u = stored_gas::conserved<V>(layout, state, at);
    return kick(g, u[0], Gas::kinetic_energy(u),
                u[stored_gas::kEnergy] - Gas::kinetic_and_magnetic_energy(u));
  }

  /// Adds a gain to a stored cell, and returns the work that the cell keeps.
  template <class Gain>
  HOST_DEVICE auto add(const Gain& gain, const Block<Real>& state, const Int3& at) const {
    using V = decltype(gain.work.error);
    // All are read before any is written, so that a GPU waits for them together.
    const auto before = State<V, 4>::from([&](int n) {
      return n < 3 || adiabatic_ ? load_as<V>(&state.at(stored_gas::kMomentum + n, at)) : V(0);
    });
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      store_to(&state.at(stored_gas::kMomentum + axis, at), before[axis] + gain.momentum[axis]);
    }
    if (!adiabatic_) return GravityWork<V>{};
    store_to(&state.at(stored_gas::kEnergy, at), before[3] + gain.work.energy);
    return gain.work;
  }

 private:
  State<Real, 3> dx_;
  Real half_dt_;
  bool adiabatic_;
};

/// From the scratch that FillAccelerations has filled.
template <class V, class Real>
HOST_DEVICE State<V, 3> stored_acceleration(const Block<Real>& block, int dimensions,
                                            const Int3& at) {
  return State<V, 3>::from(
      [&](int axis) { return axis < dimensions ? load_as<V>(&block.at(axis, at)) : V(0); });
}

/// From the values of gravity's formulas.
template <class Real, class Values>
HOST_DEVICE State<Real, 3> acceleration_of(const Values& values) {
  return State<Real, 3>::from([&](int axis) { return static_cast<Real>(values[axis]); });
}

/// Tallies the work that a team has done in a patch's cells. All threads call it.
template <class V>
HOST_DEVICE void record_gravity_work(const PatchTable& table, const PatchRecord& record,
                                     Moment moment, const GravityWork<V>& work, const Team& team,
                                     int tile = 0) {
  const double energy = sum_of_lanes(work.energy), error = sum_of_lanes(work.error);
  if (!team.any(energy != 0 || error != 0)) return;
  const double volume = table.cell_volume(record);
  const Unconserved<double> added{.gravity_energy = volume * team.sum(energy),
                                  .gravity_energy_error = volume * team.sum(error)};
  if (team.lane == 0) table.record_addition(record, moment, added, tile);
}

}  // namespace dispatch
