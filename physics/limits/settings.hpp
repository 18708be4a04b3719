// What the problem file says about limits on the gas, in the run's units.
#pragma once

#include <limits>

#include "physics/package_settings.hpp"

namespace dispatch {

struct LimitSettings final : PackageSettings {
  double least_density = 0;
  double largest_speed = std::numeric_limits<double>::infinity();

  std::string name() const override { return "limits"; }
  std::unique_ptr<Package> make(const PackageSetup& setup) const override;
  bool acts_on_gas() const override { return false; }
};

}  // namespace dispatch
