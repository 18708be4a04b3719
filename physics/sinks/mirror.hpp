// The sinks as the device sees them, and what it has found for them in a tick.
#pragma once

#include "physics/package.hpp"
#include "physics/sinks/swarm.hpp"

namespace dispatch::sinks {

class Mirror {
 public:
  Mirror(Device& device, const Swarm& swarm, double constant, double radius);

  // On the device.
  const Sinks* sinks() const { return sinks_.data(); }
  std::int64_t* pull_counts() const { return counts_.data() + 1; }
  Reports reports() const {
    return {counts_.data(), reports_.data(), static_cast<std::int64_t>(reports_.size())};
  }

  /// Collective. For a step of `dt` on the present mesh.
  void prepare(const WholeMesh& mesh, double dt);
  /// Also clears what the kernels add to.
  void publish(const Swarm& swarm, const Stream& stream);
  /// Collective. After tick number `tick` of a step, gives the bodies the pulls of the time bins
  /// that it has advanced, and returns all ranks' reports in the order that a Swarm needs.
  std::vector<Report> collect(Swarm& swarm, const Stream& stream, int tick) const;

 private:
  double constant_;
  Sinks header_{};
  Buffer<Sinks> sinks_;
  Buffer<PointMass> masses_;
  Buffer<Expansion<float>> images_;
  Buffer<std::int64_t> counts_;  ///< Of the reports, and then those of the pulls.
  Buffer<Report> reports_;
  std::size_t useful_copies_ = 1;  ///< Of the pulls, for as many patches as the mesh has.
  std::int64_t mesh_version_ = -1;
};

}  // namespace dispatch::sinks
