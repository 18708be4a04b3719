// What the problem file says about external gravity and a rotating frame, in the run's units.
#pragma once

#include "physics/package_settings.hpp"

namespace dispatch {

inline const std::string kGravityErrorColumn = "gravity_energy_error";

struct GravitySettings final : PackageSettings {
  static constexpr const char* kName = "gravity";

  /// Of the acceleration, in position and time: gravity and the centrifugal force.
  std::array<CitedFormula, 3> components;
  Double3 rotation{};      ///< The angular velocity of the frame.
  bool does_work = false;  ///< Whether the gas stores an energy.

  std::array<Formula, 3> field() const {
    return {components[0].formula, components[1].formula, components[2].formula};
  }

  std::string name() const override { return kName; }
  std::unique_ptr<Package> make(const PackageSetup& setup) const override;
  std::vector<std::string> history_columns() const override;
  std::vector<CitedFormula> formulas() const override;
  /// Otherwise it only passes on the attraction of other packages.
  bool acts_on_gas() const override {
    return field() != std::array<Formula, 3>{} || rotation != Double3{};
  }
  std::optional<double> power_density(const FormulaPoint& at) const override;
  Double3 acceleration(const FormulaPoint& at) const override;
};

}  // namespace dispatch
