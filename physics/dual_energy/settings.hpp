// What the problem file says about dual energy: only that it is on.
#pragma once

#include "physics/package_settings.hpp"

namespace dispatch {

struct DualEnergySettings final : PackageSettings {
  static constexpr const char* kName = "dual_energy";

  std::string name() const override { return kName; }
  std::unique_ptr<Package> make(const PackageSetup& setup) const override;
  std::map<std::string, std::string> fixed_values() const override;
  bool acts_on_gas() const override { return false; }
};

}  // namespace dispatch
