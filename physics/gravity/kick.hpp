// What gravity gives one cell: momentum, and the energy that goes with it.
#pragma once

#include "physics/gas/stored_gas.hpp"
#include "physics/numerics/muscl_hancock.hpp"

namespace dispatch {

/// Gravity's work can be taken on the mass that crosses a cell's faces, which conserves energy in a
/// uniform field, or on the cell's momentum, which leaves its heat alone. They differ by up to the
/// weight of the cell times its width, and in fast gas that builds up as it crosses many cells.
/// This is the share that is taken on the momentum: 0 in warm gas, and 1 in cold.
template <class Real>
HOST_DEVICE Real coldness(const stored_gas::Conserved<Real>& u, Real potential_across_cell) {
  using Gas = stored_gas::Gas<Real>;
  constexpr Real kWarmBelow = 0.05;  // Of the internal energy. It is cold from twice that on.
  const Real internal = u[stored_gas::kEnergy] - Gas::ordered_energy(u);
  if (!(internal > 0)) return 1;
  const Real inverse = reciprocal(internal);
  const Real supersonic = max(Real(1), Gas::kinetic_energy(u) * inverse);
  return saturate(u[0] * potential_across_cell * inverse * supersonic / kWarmBelow - 1);
}

/// Gravity in one cell over one substep.
template <class Real>
struct GravityKick {
  State<Real, 3> half_kick{};  ///< g dt / 2.
  bool adiabatic = false;
  Real cold = 0;

  /// Half a kick for the density and momentum `before` the fluxes, and half for those `after` them,
  /// which in free fall is exact. It is linear, so a correction of the fluxes passes nothing as
  /// `before` and its change as `after`. Returns the energy given beyond `work_on_mass_flux`.
  HOST_DEVICE Real apply(const Block<Real>& state, const Int3& at, const State<Real, 4>& before,
                         const State<Real, 4>& after, Real work_on_mass_flux) const {
    const Real work_on_momentum = sum_over_axes<3>([&](int axis) {
      const Real h = half_kick[axis];
      const Real impulse = h * (before[0] + after[0]);
      if (h != 0) state.at(1 + axis, at) += impulse;
      return h * ((before[1 + axis] + after[1 + axis]) + impulse +
                  Real(0.5) * h * (before[0] - after[0]));
    });
    if (!adiabatic) return 0;
    const Real error = cold * (work_on_momentum - work_on_mass_flux);
    state.at(stored_gas::kEnergy, at) += work_on_mass_flux + error;
    return error;
  }
};

/// What the kicks of a patch's cells have in common.
template <class Real>
class Fall {
 public:
  HOST_DEVICE Fall(const PatchTable& table, const PatchRecord& record, double dt, bool adiabatic)
      : layout_(table.layout), half_dt_(static_cast<Real>(0.5 * dt)), adiabatic_(adiabatic) {
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      dx_[axis] = static_cast<Real>(1 / table.inverse_dx(record, axis));
    }
  }

  HOST_DEVICE Real dx(int axis) const { return dx_.pick(axis); }

  /// `acceleration(axis)` is g in the cell, and `state` says how cold it is.
  template <class Acceleration>
  HOST_DEVICE GravityKick<Real> in_cell(const Block<Real>& state, const Int3& at,
                                        const Acceleration& acceleration) const {
    GravityKick<Real> kick{{}, adiabatic_};
    const Real potential = sum_over_axes<3>([&](int axis) {
      const Real g = axis < layout_.dimensions ? acceleration(axis) : 0;
      kick.half_kick[axis] = half_dt_ * g;
      return abs(g) * dx_[axis];
    });
    if (adiabatic_) kick.cold = coldness(stored_gas::conserved(layout_, state, at), potential);
    return kick;
  }

 private:
  const Layout& layout_;
  State<Real, 3> dx_;
  Real half_dt_;
  bool adiabatic_;
};

/// Tallies the sum of the `error`s that a team has found in a patch's cells. All threads call it.
HOST_DEVICE void record_gravity_error(const PatchTable& table, const PatchRecord& record,
                                      Moment moment, double error, const Team& team) {
  const double energy = team.sum(error) * table.domain.cell_volume(record.key.level);
  if (team.lane == 0) table.record_addition(record, moment, {.gravity_energy_error = energy});
}

}  // namespace dispatch
