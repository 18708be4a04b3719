#pragma once

#include "patches/table.hpp"

namespace dispatch {

/// The solver on the CPU. sweep.hpp defines it, and a .cpp file for each set of equations
/// instantiates it, since the CUDA compiler cannot read SIMD packs.
template <class Equations>
struct CpuSweeps {
  static void advance(const Equations& equations, typename Equations::Real steepness,
                      const PatchTable& table, const Bunch& bunch);
};

}  // namespace dispatch
