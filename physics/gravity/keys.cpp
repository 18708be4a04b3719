// `physics.gravity`.
#include <fmt/format.h>

#include <cmath>

#include "physics/gravity/settings.hpp"
#include "physics/input/package_input.hpp"

namespace dispatch::input {
namespace {

std::vector<Key> gravity_keys() {
  return {Key("physics.gravity", list_of(Type::formula, 3, 3),
              "The acceleration, as formulas of position and t.")
              .in(dimension::kSpeed / dimension::kTime)
              .by_default("0")
              .needing(Capability::gas)};
}

std::shared_ptr<const PackageSettings> read_gravity(const PackageInput& input) {
  const auto nodes = read_list(input.physics_section.get_list("gravity", 3), 3,
                               "for x, y and z, whatever the mesh's dimension");
  auto settings = std::make_shared<GravitySettings>();
  settings->does_work = input.solver.model->has(Capability::adiabatic_gas);
  for (int axis = 0; axis < 3; ++axis) {
    const Node& node = *nodes[axis];
    const Formula component = read_formula(node, input.space_time);
    if (component.is_constant() && !std::isfinite(component({}))) {
      refuse(node, fmt::format("that comes to {}. It must be finite.", component({})));
    }
    if (axis >= input.domain.dimensions && component != Formula{}) {
      refuse(node,
             fmt::format("the mesh has no {} axis. Set it to 0, or give mesh.cells that axis.",
                         kAxisNames[axis]));
    }
    settings->components[axis] = {component, introduce(node)};
  }
  return settings->field() != std::array<Formula, 3>{} ? settings : nullptr;
}

}  // namespace
}  // namespace dispatch::input

namespace dispatch {

std::vector<std::string> GravitySettings::history_columns() const {
  if (!does_work) return {};
  return {kGravityErrorColumn};
}

std::vector<CitedFormula> GravitySettings::formulas() const {
  return {components.begin(), components.end()};
}

Double3 GravitySettings::acceleration(const FormulaPoint& at) const {
  return {components[0].formula(at), components[1].formula(at), components[2].formula(at)};
}

std::optional<double> GravitySettings::power_density(const FormulaPoint& at) const {
  const Double3 g = acceleration(at);
  double per_mass = 0;
  for (int axis = 0; axis < 3; ++axis) per_mass += at.state[1 + axis] * g[axis];
  return at.state[0] * per_mass;
}

template <>
PackageKind kind_of<GravitySettings>() {
  return {GravitySettings::kName, input::gravity_keys(), input::read_gravity};
}

}  // namespace dispatch
