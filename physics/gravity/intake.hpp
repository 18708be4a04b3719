// An outflow side holds no atmosphere up, so gravity can draw gas in through it without end. This
// watches for that.
#pragma once

#include "patches/platform/device_sums.hpp"
#include "physics/gravity/attraction.hpp"
#include "physics/package.hpp"

namespace dispatch {

/// Its functions are collective.
class Intake {
 public:
  Intake(const PackageSetup& setup, const LoadedFormulas& gravity);

  void inspect(const Job& job, const Inspection& run);
  void preview(const Job& job, const Inspection& run);

 private:
  /// For each side of the box: the mass that flows in per unit time, and that rate's own growth if
  /// the gas there falls freely.
  std::vector<double> measure(const Job& job);

  bool any_open_ = false;
  LoadedFormulas gravity_;
  Attraction attraction_;
  FormulaLoader load_;
  std::array<LoadedFormula, 6> closed_;  ///< Where each side is no outflow.
  DeviceSums sums_;
  std::array<double, 6> drawn_in_{}, rates_{};
  std::optional<double> time_;  ///< Of those rates.
};

}  // namespace dispatch
