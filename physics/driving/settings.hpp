// What the problem file says about the force that drives turbulence, in the run's units.
#pragma once

#include "physics/package_settings.hpp"

namespace dispatch {

inline const std::string kDrivingColumn = "driving_energy";

struct DrivingSettings final : PackageSettings {
  static constexpr const char* kName = "driving";
  /// The most waves that may fit along an axis of the box.
  static constexpr int kMostWaves = 16;

  std::array<double, 2> band{};  ///< In waves along the shortest side of the box.
  double correlation_time = 0;
  double solenoidal_fraction = 1;  ///< Of the power.
  double power = 0;                ///< Per unit mass.
  std::optional<double> mach;      ///< Replaces the power.
  std::int64_t seed = 0;

  std::string name() const override { return kName; }
  std::unique_ptr<Package> make(const PackageSetup& setup) const override;
  std::vector<std::string> history_columns() const override { return {kDrivingColumn}; }
  std::map<std::string, std::string> fixed_values() const override;
};

}  // namespace dispatch
