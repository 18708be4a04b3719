// The gas's potential energy, and whether the mesh resolves its Jeans length.
#pragma once

#include "patches/platform/compiled_kernels.hpp"
#include "patches/platform/device_sums.hpp"
#include "physics/gas/gas_law.hpp"
#include "physics/package.hpp"
#include "physics/self_gravity/settings.hpp"

namespace dispatch::poisson {

/// Its functions are collective.
class Binding {
 public:
  Binding(const SelfGravitySettings& settings, const PackageSetup& setup,
          const CompiledKernels& kernels);

  /// `background` is the density that does not attract.
  void measure(const WholeMesh& mesh, double background, bool watches_jeans_length);
  double energy() const { return energy_; }
  /// Of the latest measurement.
  void inspect(const WholeMesh& mesh, const Inspection& run);

 private:
  const SelfGravitySettings& settings_;
  const CompiledKernels& kernels_;
  GasLaw law_;
  DeviceSums sum_;
  Buffer<LargestPatch> crowding_;
  double energy_ = 0;
  LargestPatch own_worst_;
  double worst_ = 0;  ///< Of all ranks.
  bool has_warned_ = false;
};

}  // namespace dispatch::poisson
