// An acceleration that the user's formulas give. The solver's predictor reads it too.
#pragma once

#include "physics/kernels/loaded_formula.hpp"
#include "physics/solver.hpp"

namespace dispatch {

using LoadedAcceleration = std::array<LoadedFormula, 3>;

/// Each function queues launches for a bunch, as Solver's do.
class Gravity {
 public:
  /// For each side of the box: the mass that flows in per unit time, and that rate's own growth if
  /// the gas there falls freely.
  static constexpr int kIntakeSums = 2 * 6;

  /// `adiabatic` says whether the gas stores an energy.
  Gravity(const SolverSetup& setup, bool adiabatic);

  /// Before the solver, into scratch.
  void fill_accelerations(const Job& job) const;
  /// After the solver, whose mass fluxes it needs.
  void kick(const Job& job) const;
  /// Before debts are settled: gravity's share of the mass that they move.
  void reflux(const Job& job) const;
  /// Before substeps are cut short: keeps the blend of their two states from heating cold gas.
  void prepare_cut(const Job& job) const;
  /// Refining (`direction` 1) moves mass within each coarse cell, and merging (-1) moves it back.
  /// Does the work for that on the fine patches.
  void regrid(const Job& job, int direction) const;

  /// Writes to the table's rates how fast gravity can raise them, per unit time.
  void measure_pull(const Job& job) const;
  /// Adds to `kIntakeSums` sums, where gravity points into the box at an outflow side.
  void measure_intake(const Job& job, ExactSum* sums) const;

 private:
  FormulaLoader load_;
  LoadedAcceleration acceleration_;
  std::array<LoadedFormula, 6> closed_;  ///< Where each side is no outflow.
  bool adiabatic_;
};

}  // namespace dispatch
