// `physics.limits`.
#include "physics/input/package_input.hpp"
#include "physics/limits/settings.hpp"

namespace dispatch::input {
namespace {

std::vector<Key> limit_keys() {
  return all_needing(
      Capability::gas,
      {
          Key("physics.limits", Type::section,
              "Bounds on the gas. They are recorded as floors are."),
          Key("physics.limits.least_density", Type::number, "Thinner gas gains mass at rest.")
              .in(dimension::kDensity),
          Key("physics.limits.largest_speed", Type::number,
              "Faster gas is slowed, and gas with a larger Alfven speed gains mass.")
              .in(dimension::kSpeed),
      });
}

std::shared_ptr<const PackageSettings> read_limits(const PackageInput& input) {
  if (input.physics_section.find("limits") == nullptr) return nullptr;
  const Section limits = input.physics_section.section("limits");
  if (limits.node().children.empty())
    refuse(limits.node(), "it needs `least_density`, `largest_speed` or both.");
  auto settings = std::make_shared<LimitSettings>();
  if (const Node* density = limits.find("least_density"))
    settings->least_density = read_positive(*density, input.constants);
  if (const Node* speed = limits.find("largest_speed"))
    settings->largest_speed = read_positive(*speed, input.constants);
  return settings;
}

}  // namespace
}  // namespace dispatch::input

namespace dispatch {

template <>
PackageKind kind_of<LimitSettings>() {
  return {"limits", input::limit_keys(), input::read_limits};
}

}  // namespace dispatch
