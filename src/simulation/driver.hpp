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

  RandomForce& force() { return force_; }

 private:
  /// Per unit mass. `response` is indexed by Response.
  double wanted_energy(std::span<const double> response, double dt) const;

  const Problem& problem_;
  const DrivingSettings& settings_;
  Engine& engine_;
  RandomForce force_;
  Stirrer stirrer_;
  DeviceSums responses_, added_;
  std::int64_t mesh_version_ = -1;
};

}  // namespace dispatch
