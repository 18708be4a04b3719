// `physics.driving`.
#include <fmt/format.h>

#include "io/problem/sections.hpp"
#include "physics/sources/random_force.hpp"

namespace dispatch::input {
namespace {

void check_box(const Node& driving, const Domain& domain) {
  if (domain.dimensions == 1) refuse(driving, "driving needs a mesh in 2D or 3D.");
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    if (domain.boundary[axis][0] == Boundary::periodic) continue;
    refuse(driving, fmt::format("the force is periodic, and mesh.boundary is not along {}.",
                                kAxisNames[axis]));
  }
}

std::array<double, 2> read_band(const Node& node, const FormulaScope& constants,
                                const Domain& domain) {
  const auto ends =
      read_list(node, 2, "the least and the most waves along the box's shortest side");
  const std::array band{read_positive(*ends[0], constants), read_positive(*ends[1], constants)};
  const Double3 most = most_waves(domain, band);
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    const auto limit = std::min<std::int64_t>(DrivingSettings::kMostWaves, domain.cells[axis] / 4);
    if (most[axis] <= static_cast<double>(limit)) continue;
    refuse(node,
           fmt::format("that puts {} waves along {}, where {} may be: a wave needs 4 cells of "
                       "the root grid, and {} is the most on any mesh.",
                       most[axis], kAxisNames[axis], limit, DrivingSettings::kMostWaves));
  }
  if (modes_in_band(domain, band).empty()) {
    refuse(node, "no wave that fits the box lies in that band. Give one like [1, 3].");
  }
  return band;
}

}  // namespace

void read_driving(const Section& physics, const FormulaScope& constants, Problem& problem) {
  using namespace dimension;
  if (physics.find("driving") == nullptr) return;
  const Section driving = physics.section("driving");
  check_box(driving.node(), problem.domain);
  DrivingSettings& settings = problem.driving.emplace();

  const Node* power = driving.find("power");
  const Node* mach = driving.find("mach");
  if ((power == nullptr) == (mach == nullptr)) {
    refuse(driving.node(), "it needs either `power` or `mach`, and not both.");
  }
  if (power != nullptr)
    settings.power = read_non_negative(*power, constants, kEnergy / kTime / kMass);
  if (mach != nullptr) settings.mach = read_positive(*mach, constants);

  settings.band = read_band(driving.require("band", "[1, 3]"), constants, problem.domain);
  settings.correlation_time =
      read_positive(driving.require("correlation_time", "0.1"), constants, kTime);
  const Node& fraction = driving.get("solenoidal_fraction", settings.solenoidal_fraction);
  settings.solenoidal_fraction = read_non_negative(fraction, constants);
  if (settings.solenoidal_fraction > 1)
    refuse(fraction, "it is a share of the power, from 0 to 1.");
  settings.seed = read_count(driving.get("seed", 0), constants, 0);
}

}  // namespace dispatch::input
