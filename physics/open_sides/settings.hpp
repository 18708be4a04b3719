// The sides of the box that gas can cross. They follow from `mesh.boundary`.
#pragma once

#include "physics/package_settings.hpp"

namespace dispatch {

struct OpenSideSettings final : PackageSettings {
  /// The variables whose integrals are the history's mass and energy, or -1 if none is.
  int mass = -1, energy = -1;

  std::string name() const override { return "open_sides"; }
  std::unique_ptr<Package> make(const PackageSetup& setup) const override;
  std::vector<std::string> history_columns() const override;
  bool acts_on_gas() const override { return false; }
};

}  // namespace dispatch
