// A random force field: Fourier modes whose amplitudes are Ornstein-Uhlenbeck processes.
#pragma once

#include <complex>
#include <span>
#include <vector>

#include "patches/domain.hpp"
#include "physics/driving/settings.hpp"

namespace dispatch {

/// The real part of amplitude * exp(2 pi i waves . (x - lower) / (upper - lower)).
struct ForceMode {
  Int3 waves{};
  std::array<std::complex<double>, 3> amplitude{};
};

/// How many waves fit along each axis, at the upper end of the band.
Double3 most_waves(const Domain& domain, const std::array<double, 2>& band);

/// One of each pair of opposite modes within the band; none has negative waves along z.
std::vector<ForceMode> modes_in_band(const Domain& domain, const std::array<double, 2>& band);

/// The processes advance between knots at fixed times, by random numbers that are a hash of the
/// seed, the knot and the mode. So the force depends on neither the mesh nor the run's steps.
class RandomForce {
 public:
  RandomForce(const DrivingSettings& settings, const Domain& domain);

  /// Of an arbitrary overall size. `time` must not decrease from call to call.
  std::vector<ForceMode> at(double time);

  std::vector<double> memory() const;
  void resume(std::span<const double> memory);

 private:
  /// The processes at `knot`, from those a knot before, of which a share `kept` remains.
  std::vector<ForceMode> advanced(std::vector<ForceMode> modes, double knot, double kept) const;
  /// Weights the parts across and along the wave vector, and the mode within the band.
  void shape(ForceMode& mode) const;

  DrivingSettings settings_;
  Domain domain_;
  double knot_ = 0;
  std::vector<ForceMode> earlier_, later_;  ///< Unshaped, at that knot and the next.
};

}  // namespace dispatch
