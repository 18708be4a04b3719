#pragma once

#include "patches/platform/exact_sum.hpp"

namespace dispatch {

/// What kernels have had to do to keep states admissible. No order of adding changes it.
struct Tally {
  std::int64_t fallbacks = 0;  ///< Cells flattened, redone or floored.
  ExactSum floor_mass, floor_energy;
};

/// What has been added to one patch's end state in one substep, in case that is cut short.
struct Additions {
  std::int64_t serial = 0;  ///< Of the tick at which the substep began.
  double mass = 0, energy = 0;
};

}  // namespace dispatch
