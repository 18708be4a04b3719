// Gravity's part in the solver's GPU kernel.
#pragma once

#include "physics/gpu/march_inputs.hpp"
#include "physics/gpu/plan.hpp"
#include "physics/gravity/kick.hpp"
#include "physics/kernels/formula_points.hpp"

namespace dispatch {

// A feed gives the acceleration in any cell of a patch and its halo. It belongs in shared memory,
// and the team must synchronise after `find`.

/// Evaluates the formulas in each cell, which costs less than to read their values.
template <class Real>
class FormulaFeed {
 public:
  HOST_DEVICE void find(const PatchTable& table, const PatchRecord& record, int /*scratch_slot*/,
                        const MarchInputs& /*inputs*/, const Team& team) {
    const ImagePoints points(table, record, table.tick->time + 0.5 * table.dt(record));
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      for (int n = team.lane; n < table.layout.patch + 2 * kHalo; n += team.size) {
        axes_[axis][n] = {points.coordinate(axis, n - kHalo), points.sign<Real>(axis, n - kHalo)};
      }
    }
    if (team.lane != team.size - 1) return;
    const FormulaPoint point = points.point({});
    uniform_ = {point.time, point.dx, point.level};
  }

  HOST_DEVICE State<Real, 3> operator()(const MarchInputs& inputs, const Int3& at) const {
    const std::array along{axes_[0][at[0] + kHalo], axes_[1][at[1] + kHalo],
                           axes_[2][at[2] + kHalo]};
    const auto g = acceleration_of<Real>(
        inputs.acceleration({{along[0].coordinate, along[1].coordinate, along[2].coordinate},
                             uniform_[0],
                             uniform_[1],
                             uniform_[2]}));
    return State<Real, 3>::from([&](int axis) { return product(along[axis].sign, g[axis]); });
  }

 private:
  struct alignas(16) Place {
    double coordinate;
    Real sign;
  };

  std::array<std::array<Place, kLargestPatch + 2 * kHalo>, 3> axes_;
  Double3 uniform_;  ///< The time, dx and the level.
};

/// Reads the scratch that gravity's own kernel has filled, for formulas that are costly.
template <class Real>
class StoredFeed {
 public:
  HOST_DEVICE void find(const PatchTable& table, const PatchRecord& /*record*/, int scratch_slot,
                        const MarchInputs& inputs, const Team& team) {
    if (team.lane != team.size - 1) return;
    block_ = table.in_cells<Real>(scratch_slot, inputs.fields.acceleration);
    dimensions_ = table.layout.dimensions;
  }
  HOST_DEVICE State<Real, 3> operator()(const MarchInputs& /*inputs*/, const Int3& at) const {
    return stored_acceleration<Real>(block_, dimensions_, at);
  }

 private:
  Block<Real> block_;
  int dimensions_;
};

template <class Real, unsigned Options>
using Feed =
    std::conditional_t<(Options & march::kFormulaFeed) != 0, FormulaFeed<Real>, StoredFeed<Real>>;

/// The kick of one column's cells, each as it is updated.
template <class Equations, int Dimensions>
class ColumnGravity {
  using Real = typename Equations::Real;
  using Values = State<Real, Equations::kVariables>;

 public:
  /// `w` is the primitive state of the next cell to be updated.
  HOST_DEVICE void prepare(const Equations& equations, const GravityStep<Real>& step,
                           const Values& w, const State<Real, 3>& g) {
    if constexpr (Adiabatic<Equations>) {
      const Real kinetic = Real(0.5) * w[0] * Equations::dot(w, 1, w, 1);
      kick_ = step.kick(g, w[0], kinetic, equations.internal_energy(w));
    } else {
      kick_ = step.kick(g);
    }
  }

  /// `mass_fluxes(axis)` is the sum of those through the cell's two faces.
  template <class MassFluxes>
  HOST_DEVICE void kick(const Values& before, Values& after, const MassFluxes& mass_fluxes) {
    const auto moving = [](const Values& u) { return State<Real, 4>{u[0], u[1], u[2], u[3]}; };
    const Real work = sum_over_axes<Dimensions>(
        [&](int axis) { return kick_.half_kick[axis] * mass_fluxes(axis); });
    const auto gain = kick_.gain(moving(before), moving(after), work);
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) after[1 + axis] += gain.momentum[axis];
    if constexpr (Adiabatic<Equations>) {
      after[Equations::kEnergy] += gain.work.energy;
      work_.add(gain.work);
    }
  }

  HOST_DEVICE const GravityWork<Real>& work() const { return work_; }

 private:
  GravityKick<Real> kick_;
  GravityWork<Real> work_;
};

}  // namespace dispatch
