// What the problem file says about a frame that follows the gas, in the run's units.
#pragma once

#include "physics/package_settings.hpp"

namespace dispatch {

struct FollowingSettings final : PackageSettings {
  CitedFormula weight;          ///< Of the state.
  std::array<bool, 3> moves{};  ///< Along each axis. A wall would move with it.

  std::string name() const override { return "frame"; }
  std::unique_ptr<Package> make(const PackageSetup& setup) const override;
  std::vector<std::string> history_columns() const override {
    return {"frame_velocity_x", "frame_velocity_y", "frame_velocity_z", "frame_energy"};
  }
  Dimension column_dimension() const override { return dimension::kSpeed; }
  /// Warns of gravity that would move with the box.
  void check(const WholeProblem& problem) const override;
};

}  // namespace dispatch
