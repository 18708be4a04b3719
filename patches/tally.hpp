#pragma once

#include "patches/platform/exact_sum.hpp"

namespace dispatch {

/// What kernels have had to do to keep states admissible. No order of adding changes it.
struct Tally {
  std::int64_t fallbacks = 0;  ///< Cells flattened, redone or floored.
  ExactSum floor_mass, floor_energy;
};

}  // namespace dispatch
