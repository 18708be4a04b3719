// What the kernels of diffusion are told, and what they report.
#pragma once

#include "patches/platform/exact_sum.hpp"
#include "physics/diffusion/processes.hpp"
#include "physics/gas/gas_law.hpp"
#include "physics/kernels/loaded_formula.hpp"

namespace dispatch::diffusion {

/// The stage's change is `dt` times the rate of change, plus `memory` times that of the last stage.
struct Stage {
  double dt = 0, memory = 0;
  bool is_first = true;
  bool has_others = false;  ///< Then it keeps its change, and the first keeps the state too.
};

/// What the stages of a superstep have found.
struct StageTally {
  /// The inverse of the longest stable explicit step: in the first stage, and in any.
  double first_rate = 0, rate = 0;
  double bad_process = 0;    ///< One more than that whose coefficient was negative or not finite.
  double is_near_floor = 0;  ///< Not 0 if a cell may have lost its internal energy.
  ExactSum entered;          ///< The energy that has come in through open sides.
};

struct LawOfRun {
  Processes processes;
  std::array<double, kProcesses> constants{};
  LoadedFormulas coefficients;  ///< That of conduction is over the density, as the others are.
  double saturation = 0;
  GasLaw gas;
  /// Cached by the first stage where it `keeps_rest`, so that the others read fewer variables.
  FieldPlace rest;
  FieldPlace workspace, changes, origins;  ///< Scratch, and two cached copies of what changes.
};

struct Law : LawOfRun {
#ifdef DISPATCH_KNOWN_PROCESSES
  // In a kernel that is compiled for one run, a constant hides the member.
  static constexpr Processes processes DISPATCH_KNOWN_PROCESSES;
#endif

  /// A cached copy, in which `place_of` gives each variable's number.
  template <class Real>
  HOST_DEVICE Block<Real> copy(const PatchTable& table, const PatchRecord& record,
                               FieldPlace field) const {
    Block<Real> block = table.start<Real>(record);
    block.data = table.cached<Real>(record, field);
    return block;
  }
  HOST_DEVICE int place_of(const Layout& layout, int variable) const {
    return count_bits(processes.variables(layout) & ((1U << variable) - 1));
  }
};

/// One stage in one patch.
template <class Real>
struct PatchStage {
  const PatchTable& table;
  const PatchRecord& record;
  const Law& law;
  const Stage& stage;
  Workspace work;
  std::array<Real, 3> inverse_dx;

  HOST_DEVICE bool has(int process) const { return law.processes.has(process); }
  HOST_DEVICE bool heats() const { return law.processes.heats(table.layout); }
  HOST_DEVICE bool carries_heat() const { return heats() && table.layout.internal_energy.exists(); }
  HOST_DEVICE int scalars() const { return has(kMixing) ? table.layout.scalars.components : 0; }

  /// Among the values of a cell, if it varies.
  HOST_DEVICE int coefficient_place(int process) const {
    return work.coefficients + count_bits(law.processes.varying & ((1U << process) - 1));
  }
  /// `mean(value)` takes the mean of a value over the cells around a face or an edge.
  template <class V, class Mean>
  HOST_DEVICE V coefficient(int process, const Mean& mean) const {
    if (!law.processes.varies(process)) return V(static_cast<Real>(law.constants[process]));
    return mean(coefficient_place(process));
  }
};

}  // namespace dispatch::diffusion
