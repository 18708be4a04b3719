// What the kernels of one multigrid cycle have in common.
#pragma once

#include "patches/grids/node.hpp"
#include "patches/platform/exact_sum.hpp"

namespace dispatch::poisson {

/// The sums of a cycle that is measured: these, and then those of each level.
enum Sum { kExcessMass, kPotentialIntegral, kFirstLevelSum };
/// Over a level's patches, each weighted by its mean density: 1, and the sums of the squares of the
/// differences from cell to cell, of the potential and of the correction.
enum LevelSum { kWeight, kField, kCorrection, kLevelSums };

/// Residuals are in units of the square of their grid's dx.
struct Cycle {
  const GridNode* nodes;
  Double3 weights;  ///< Of each axis in the Laplacian: (dx / its own cell size)^2.
  double time;
  double ahead;       ///< Of the solve before.
  double gain;        ///< The share of the correction, per unit time, that goes into the rate.
  double background;  ///< The density that does not attract.
  double source;      ///< 4 pi G.
  unsigned isolated;  ///< A bit for each axis that is not periodic.
  ExactSum* sums;     ///< Null unless it is measured.

  template <class Real>
  HOST_DEVICE std::array<Real, 3> weights_in() const {
    return {static_cast<Real>(weights[0]), static_cast<Real>(weights[1]),
            static_cast<Real>(weights[2])};
  }
  HOST_DEVICE ExactSum& sum(int level, LevelSum which) const {
    return sums[kFirstLevelSum + level * kLevelSums + which];
  }
};

}  // namespace dispatch::poisson
