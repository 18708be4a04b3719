// One composite multigrid over all leaves. A cycle passes over them twice: down for the residuals,
// and up with the corrections.
#pragma once

#include "patches/grids/hierarchy.hpp"
#include "patches/platform/device_sums.hpp"
#include "physics/self_gravity/cycle.hpp"
#include "physics/self_gravity/isolated_walls.hpp"

namespace dispatch::poisson {

/// All its functions are collective.
class Multigrid {
 public:
  /// From the solve before to this one.
  struct Advance {
    double time = 0, ahead = 0;
    double gain = 0;  ///< The share of the correction, per unit time, that goes into the rate.
  };

  /// Declares its fields.
  Multigrid(const SelfGravitySettings& settings, const PackageSetup& setup,
            const CompiledKernels& kernels);

  /// Follows any change of the mesh, and brings the ghost patches up to date after one.
  void refresh(const WholeMesh& mesh);
  /// Zeroes the potential, and finds the mass.
  void clear(const WholeMesh& mesh, double time);
  /// One that the host need not wait for.
  void cycle(const WholeMesh& mesh, const Advance& advance);
  /// With all patches at one time. Returns the share by which it has changed the force, on the
  /// level where that is largest.
  double measured_cycle(const WholeMesh& mesh, const Advance& advance);

  /// The density that does not attract: the mean in a periodic box, and otherwise 0.
  double background() const { return walls_ ? 0 : mass / volume_; }
  unsigned isolated_axes() const { return isolated_; }

  double mass = 0;  ///< As of the latest measured cycle.

 private:
  Cycle inputs(const Advance& advance, bool measured) const;
  void find_residuals(const WholeMesh& mesh, const Cycle& cycle, const WallValues& walls);
  void descend(const WholeMesh& mesh, const Cycle& cycle);
  void ascend(const WholeMesh& mesh, const Cycle& cycle);
  void plan_borders(const WholeMesh& mesh);
  double largest_change(std::span<const double> sums, int finest_level, const Layout& layout) const;
  std::vector<double> collect(const WholeMesh& mesh);

  const SelfGravitySettings& settings_;
  const CompiledKernels& kernels_;
  double volume_ = 1;
  unsigned isolated_ = 0;
  Hierarchy hierarchy_;
  SeparableFilter bottom_;
  std::optional<IsolatedWalls> walls_;
  BoxCargo borders_;  ///< Of the potential, for the ghost patches.
  DeviceSums sums_;
  std::int64_t mesh_version_ = -1;
};

}  // namespace dispatch::poisson
