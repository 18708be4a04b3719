// Finds the potential on isolated sides, by convolving a coarse copy of the mass with the Green's
// function of open space. Unlike multipoles, that stays exact when gas nears the walls.
#pragma once

#include "physics/package.hpp"
#include "physics/self_gravity/filter.hpp"
#include "physics/self_gravity/settings.hpp"
#include "physics/self_gravity/wall_values.hpp"

namespace dispatch::poisson {

class IsolatedWalls {
 public:
  IsolatedWalls(Device& device, const SelfGravitySettings& settings);

  /// Collective. `mass` need be right only to within a factor of 1000.
  WallValues update(const CompiledKernels& kernels, const Job& job, double mass);

 private:
  Lattice lattice_;
  double potential_per_mass_;  ///< The unit of the filter's results.
  SeparableFilter filter_;
  Buffer<std::int64_t> counts_;
  Buffer<float> masses_, values_;
};

}  // namespace dispatch::poisson
