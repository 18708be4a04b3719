// What the problem file says about passive scalars.
#pragma once

#include "physics/package_settings.hpp"

namespace dispatch {

struct ScalarSettings final : PackageSettings {
  static constexpr const char* kName = "scalars";

  std::vector<std::string> names;
  std::vector<std::string> fractions;  ///< Those that together sum to 1, in the order of `names`.

  std::string name() const override { return kName; }
  std::unique_ptr<Package> make(const PackageSetup& setup) const override;
  std::vector<std::string> history_columns() const override;
  std::map<std::string, std::string> fixed_values() const override;
  bool acts_on_gas() const override { return false; }
};

}  // namespace dispatch
