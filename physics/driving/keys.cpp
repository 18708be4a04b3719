// `physics.driving`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "physics/driving/random_force.hpp"
#include "physics/driving/settings.hpp"
#include "physics/input/package_input.hpp"

namespace dispatch::input {
namespace {

std::vector<Key> driving_keys() {
  using namespace dimension;
  return all_needing(
      Capability::gas,
      {
          Key("physics.driving", Type::section,
              "A random force that stirs a periodic box in 2D or 3D.")
              .on_restart(RestartRule::fixed_presence),
          Key("physics.driving.band", Type::pair,
              "The least and the most waves along the box's shortest side.")
              .required("[1, 3]")
              .on_restart(RestartRule::fixed),
          Key("physics.driving.correlation_time", Type::number,
              "Of the force. A turnover time is usual.")
              .in(kTime)
              .required("0.1")
              .on_restart(RestartRule::fixed),
          Key("physics.driving.solenoidal_fraction", Type::number,
              "The share of the force's power that has no divergence.")
              .by_default(DrivingSettings{}.solenoidal_fraction),
          Key("physics.driving.power", Type::number, "The energy added per unit mass and time.")
              .in(kEnergy / kTime / kMass),
          Key("physics.driving.mach", Type::number,
              "In place of `power`, the Mach number to hold."),
          Key("physics.driving.seed", Type::count, "Chooses the force.")
              .by_default("0")
              .on_restart(RestartRule::fixed),
      });
}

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

std::shared_ptr<const PackageSettings> read_driving(const PackageInput& input) {
  if (input.physics_section.find("driving") == nullptr) return nullptr;
  const Section driving = input.physics_section.section("driving");
  const FormulaScope& constants = input.constants;
  check_box(driving.node(), input.domain);
  DrivingSettings settings;

  const Node* power = driving.find("power");
  const Node* mach = driving.find("mach");
  if ((power == nullptr) == (mach == nullptr)) {
    refuse(driving.node(), "it needs either `power` or `mach`, and not both.");
  }
  if (power != nullptr) settings.power = read_non_negative(*power, constants);
  if (mach != nullptr) settings.mach = read_positive(*mach, constants);

  settings.band = read_band(driving.require("band"), constants, input.domain);
  settings.correlation_time = read_positive(driving.require("correlation_time"), constants);
  const Node& fraction = driving.get("solenoidal_fraction");
  settings.solenoidal_fraction = read_non_negative(fraction, constants);
  if (settings.solenoidal_fraction > 1)
    refuse(fraction, "it is a share of the power, from 0 to 1.");
  settings.seed = read_count(driving.get("seed"), constants, 0);
  return std::make_shared<DrivingSettings>(settings);
}

}  // namespace
}  // namespace dispatch::input

namespace dispatch {

std::map<std::string, std::string> DrivingSettings::fixed_values() const {
  return {{"physics.driving.band", fmt::format("[{}]", fmt::join(band, ", "))},
          {"physics.driving.correlation_time", fmt::to_string(correlation_time)},
          {"physics.driving.seed", fmt::to_string(seed)}};
}

template <>
PackageKind kind_of<DrivingSettings>() {
  return {.name = DrivingSettings::kName,
          .keys = input::driving_keys(),
          .read = input::read_driving,
          .reserved_columns = [](const SolverSettings&) { return std::vector{kDrivingColumn}; }};
}

}  // namespace dispatch
