// What the problem file says about cooling and driving, in the run's units.
#pragma once

#include <optional>
#include <vector>

#include "physics/formula/formula.hpp"

namespace dispatch {

/// Per unit mass, the gas gains `heating` - `factor` * density * loss(temperature).
struct CoolingSettings {
  double floor = 0;            ///< The pressure over the density below which nothing cools.
  std::vector<double> losses;  ///< At the nodes of a CoolingCurve.
  Formula heating, factor;     ///< Of the state, but not of its pressure.
};

struct DrivingSettings {
  /// The most waves that may fit along an axis of the box.
  static constexpr int kMostWaves = 16;

  std::array<double, 2> band{};  ///< In waves along the shortest side of the box.
  double correlation_time = 0;
  double solenoidal_fraction = 1;  ///< Of the power.
  double power = 0;                ///< Per unit mass.
  std::optional<double> mach;      ///< Replaces the power.
  std::int64_t seed = 0;
};

}  // namespace dispatch
