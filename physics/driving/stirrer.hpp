// Gives a gas an impulse in the shape of a sum of Fourier modes.
#pragma once

#include "patches/platform/buffer.hpp"
#include "physics/driving/random_force.hpp"
#include "physics/driving/response.hpp"
#include "physics/gas/gas_law.hpp"
#include "physics/package.hpp"

namespace dispatch {

class Stirrer {
 public:
  Stirrer(const PackageSetup& setup, const GasLaw& gas, const Double3& most_waves);

  /// Must follow each change of this rank's patches.
  void set_patches(std::span<const PatchRecord> own, const Stream& stream);
  void set_force(std::span<const ForceMode> modes, const Stream& stream);

  /// Adds to `kResponses` sums on the device.
  void measure(const Job& job, ExactSum* responses) const;
  /// Adds strength * (a - mean) to the velocity, and the energy that this gives to `added`.
  /// Raises the table's rates to those of the new state.
  void kick(const Job& job, double strength, const Double3& mean, ExactSum* added) const;

 private:
  /// Calls `function` with the device's view of the force, in the run's precision.
  template <class Function>
  void with_force(const Function& function) const;
  void upload(std::span<const std::complex<double>> values, Buffer<std::byte>& to,
              const Stream& stream) const;

  KernelModule& module_;
  Domain domain_;
  Layout layout_;
  GasLaw gas_;
  Int3 most_{};
  /// A line is a range of cells along one axis that some patches cover. Those along x come first.
  int x_lines_ = 0;
  Buffer<Int3> lines_of_patches_;
  Buffer<std::byte> phases_, amplitudes_, x_sums_;
};

}  // namespace dispatch
