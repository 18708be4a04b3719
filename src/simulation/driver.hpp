#pragma once

#include "physics/sources/stirrer.hpp"
#include "scheduler/clock.hpp"
#include "src/simulation/device_sums.hpp"
#include "src/simulation/engine.hpp"

namespace dispatch {

/// Drives turbulence: after each step, an impulse along a random force that gives the gas the
/// wanted energy and no momentum.
class Driver {
 public:
  Driver(const Problem& problem, Engine& engine);

  /// Collective, with all patches at `clock`'s time. Returns the energy that it has added.
  double kick(const Clock& clock);

  /// Collective. For the step after `clock`'s.
  double longest_step(const Clock& clock);
  /// The most energy that it adds per unit mass and time.
  double largest_power() const;

  std::vector<double> memory() const;
  /// False if that is not the memory of such a force.
  bool resume(std::span<const double> memory);

 private:
  /// Collective. Sets the force of `time`, and returns the integrals that Response names.
  std::vector<double> measure(double time);
  double wavelength() const;
  double sound_speed(std::span<const double> response) const;
  /// Per unit mass. `response` is indexed by Response.
  double wanted_energy(std::span<const double> response, double dt) const;

  const Problem& problem_;
  const DrivingSettings& settings_;
  Engine& engine_;
  RandomForce force_;
  Stirrer stirrer_;
  DeviceSums responses_, added_;
  double sound_speed_ = 0;  ///< The rms, at the last measurement.
  std::int64_t mesh_version_ = -1;
};

}  // namespace dispatch
