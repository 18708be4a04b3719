#pragma once

#include "patches/table.hpp"
#include "physics/cpu/instruction_set.hpp"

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
                      const PatchTable& table, const Bunch& bunch);
};

template <class Equations>
using CpuAdvance = decltype(&CpuSweeps<Equations>::advance);

template <class Equations>
CpuAdvance<Equations> chosen_cpu_advance() {
#ifdef DISPATCH_WIDER_SWEEPS
  const InstructionSet set = chosen_sweep_copy().set;
  if (set == InstructionSet::avx512) return CpuSweeps<Equations, InstructionSet::avx512>::advance;
  if (set == InstructionSet::avx2) return CpuSweeps<Equations, InstructionSet::avx2>::advance;
#endif
  return CpuSweeps<Equations>::advance;
}

}  // namespace dispatch
