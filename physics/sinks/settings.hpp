// What the problem file says about sink particles, in the run's units.
#pragma once

#include "physics/particle.hpp"
#include "physics/self_gravity/settings.hpp"

namespace dispatch {

constexpr int kMostSinks = 10'000;
/// In the finest cells: the radius of accretion, and of softening.
constexpr double kSinkRadius = 2.5;

struct SinkSettings final : PackageSettings {
  static constexpr const char* kName = "sinks";

  SelfGravitySettings gravity;
  std::vector<Particle> initial;
  double density = 0;  ///< The threshold. If 0, it follows from the speed of sound and the mesh.

  std::string name() const override { return kName; }
  std::unique_ptr<Package> make(const PackageSetup& setup) const override;
  std::vector<std::string> history_columns() const override {
    return {"sinks", "sink_mass", "accretion_energy"};
  }

  /// Whether there are sinks in what the package has saved.
  static bool any_saved(const std::map<std::string, std::vector<double>>& values) {
    return values.contains("ids") && !values.at("ids").empty();
  }
};

}  // namespace dispatch
