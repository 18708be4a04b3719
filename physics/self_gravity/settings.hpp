// What the problem file says about the gas's own gravity, in the run's units.
#pragma once

#include <algorithm>

#include "patches/domain.hpp"
#include "physics/package_settings.hpp"

namespace dispatch {

struct SelfGravitySettings final : PackageSettings {
  double constant = 1;       ///< G.
  bool gas_attracts = true;  ///< Otherwise only sinks do.
  /// The mesh's, but with sides that are periodic only where gravity is.
  Domain domain;
  double tolerance = 0;  ///< The most by which the last cycle of a solve may change the force.
  std::string source;    ///< "file:line: physics.self_gravity = <text>", to begin a message.

  bool is_periodic(int axis) const { return domain.boundary[axis][0] == Boundary::periodic; }

  /// `dispatch check` sets a run up on a coarser mesh than the problem's.
  SelfGravitySettings on_mesh(const Domain& mesh) const {
    SelfGravitySettings copy = *this;
    copy.domain.cells = mesh.cells;
    return copy;
  }

  std::string name() const override { return "self_gravity"; }
  std::unique_ptr<Package> make(const PackageSetup& setup) const override;
  std::vector<std::string> history_columns() const override { return {"potential_energy"}; }
  /// Uniform gas in a periodic box stays as it is.
  bool acts_on_gas() const override { return domain.has_walls(); }
};

namespace input {

/// These look at `physics`, before the packages are read.
bool has_self_gravity(const Section& physics);
bool gas_attracts(const Section& physics);
/// Nothing without `physics.self_gravity`. Otherwise also if only sinks attract.
std::optional<SelfGravitySettings> read_attraction(const PackageInput& input);

}  // namespace input
}  // namespace dispatch
