#pragma once

#include "physics/cpu/instruction_set.hpp"
#include "physics/job.hpp"
#include "physics/numerics/coupled_fields.hpp"

// cmake/sweeps.cmake sets it for the wider copies.
#ifndef DISPATCH_SWEEPS_FOR
#define DISPATCH_SWEEPS_FOR common
#endif

namespace dispatch {

/// The solver on the CPU. sweep.hpp defines it, and a .cpp file for each set of equations
/// instantiates it, since the CUDA compiler cannot read SIMD packs.
template <class Equations, InstructionSet Set = InstructionSet::DISPATCH_SWEEPS_FOR>
struct CpuSweeps {
  static void advance(const Equations& equations, typename Equations::Real steepness,
                      const CoupledFields& coupled, const PatchTable& table, const Bunch& bunch);
  static void measure(const Equations& equations, const Job& job, Moment moment);
};

/// The copy of those functions that suits the processor.
template <class Equations>
struct ChosenSweeps {
  decltype(&CpuSweeps<Equations>::advance) advance;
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
    advance = CpuSweeps<Equations, Set>::advance;
    measure = CpuSweeps<Equations, Set>::measure;
  }
};

}  // namespace dispatch
