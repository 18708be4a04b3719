// What the problem file says about cooling and heating, in the run's units.
#pragma once

#include "physics/package_settings.hpp"

namespace dispatch {

inline const std::string kCoolingColumn = "cooling_energy";

/// Per unit mass, the gas gains `heating` - `factor` * density * loss(temperature).
struct CoolingSettings final : PackageSettings {
  static constexpr const char* kName = "cooling";

  double floor = 0;            ///< The pressure over the density below which nothing cools.
  std::vector<double> losses;  ///< At the nodes of a CoolingCurve.
  Formula heating, factor;     ///< Of the state, but not of its pressure.
  std::string heating_source, factor_source;  ///< As in CitedFormula.

  std::string name() const override { return kName; }
  std::unique_ptr<Package> make(const PackageSetup& setup) const override;
  std::vector<std::string> history_columns() const override { return {kCoolingColumn}; }
  /// `cooling_rate`: the loss per unit volume and time, without the heating.
  std::map<std::string, Quantity> quantities() const override;
  std::vector<CitedFormula> formulas() const override;
  /// Warns if the factor turns negative, as far as it does not depend on the gas.
  void check(const WholeProblem& problem) const override;
  std::optional<double> power_density(const FormulaPoint& at) const override;
};

}  // namespace dispatch
