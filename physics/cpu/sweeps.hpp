#pragma once

#include <functional>

#include "physics/cpu/instruction_set.hpp"
#include "physics/job.hpp"
#include "physics/model.hpp"
#include "physics/numerics/coupled_fields.hpp"

// cmake/sweeps.cmake sets it for the wider copies.
#ifndef DISPATCH_SWEEPS_FOR
#define DISPATCH_SWEEPS_FOR common
#endif

namespace dispatch {

/// Takes the patches of a bunch through a substep.
using Sweeper = std::function<void(const PatchTable&, const Bunch&)>;

/// The solver on the CPU. sweep.hpp defines it, and a .cpp file for each set of equations
/// instantiates it, since the CUDA compiler cannot read SIMD packs.
template <class Equations, InstructionSet Set = InstructionSet::DISPATCH_SWEEPS_FOR>
struct CpuSweeps {
  static Sweeper sweeper(const SolverSettings& settings, const CoupledFields& coupled,
                         int dimensions);
  static void measure(const Equations& equations, const Job& job, Moment moment);
};

/// The copy of those functions that suits the processor.
template <class Equations>
struct ChosenSweeps {
  decltype(&CpuSweeps<Equations>::sweeper) sweeper;
  decltype(&CpuSweeps<Equations>::measure) measure;

  ChosenSweeps() {
    take<InstructionSet::common>();
#ifdef DISPATCH_WIDER_SWEEPS
    if (chosen_sweep_copy().set == InstructionSet::avx2) take<InstructionSet::avx2>();
    if (chosen_sweep_copy().set == InstructionSet::avx512) take<InstructionSet::avx512>();
#endif
  }

 private:
  template <InstructionSet Set>
  void take() {
    sweeper = CpuSweeps<Equations, Set>::sweeper;
    measure = CpuSweeps<Equations, Set>::measure;
  }
};

}  // namespace dispatch
