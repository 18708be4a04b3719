// `physics.gravity`, `physics.potential` and the rotation of `physics.frame`.
#include <fmt/format.h>

#include <cmath>

#include "physics/formula/derivative.hpp"
#include "physics/gravity/settings.hpp"
#include "physics/input/package_input.hpp"
#include "physics/self_gravity/settings.hpp"

namespace dispatch::input {
namespace {

std::vector<Key> gravity_keys() {
  using namespace dimension;
  return all_needing(
      Capability::gas,
      {
          Key("physics.gravity", list_of(Type::formula, 3, 3),
              "The acceleration, as formulas of position and t.")
              .in(kSpeed / kTime)
              .by_default("0"),
          Key("physics.potential", Type::formula,
              "A formula of position and t. Minus its gradient is added to the acceleration.")
              .in(kSpeed * kSpeed),
          Key("physics.frame", Type::section, "The motion of the box."),
          Key("physics.frame.rotation", list_of(Type::number, 3, 3),
              "Its angular velocity about the origin, in radians per unit time.")
              .in(kNone / kTime),
          Key("physics.frame.centrifugal", Type::boolean,
              "If false, the rotation brings only the Coriolis force.")
              .by_default("true"),
      });
}

void add_acceleration(CitedFormula& sum, const Formula& term, const Node& cause) {
  if (term == Formula{}) return;
  if (sum.formula == Formula{}) {
    sum = {term, introduce(cause)};
    return;
  }
  sum = {combine(Operation::add, sum.formula, term),
         fmt::format("{} (with {})", sum.source, cite(cause))};
  if (sum.formula.stack_needed() > kFormulaStack) {
    refuse(cause, "with the rest of gravity it is nested too deeply. Move parts into constants.");
  }
}

void read_components(const PackageInput& input, GravitySettings& settings) {
  const auto nodes = read_vector(input.physics_section.get_list("gravity", 3));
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
    settings.components[axis] = {component, introduce(node)};
  }
}

void read_potential(const Node& node, const PackageInput& input, GravitySettings& settings) {
  const Formula potential = read_formula(node, input.space_time);
  if (potential.uses(Operation::noise)) refuse(node, "`noise` has no gradient.");
  for (int axis = 0; axis < input.domain.dimensions; ++axis) {
    const std::optional<Formula> pull = derivative(combine(Operation::negate, potential), axis);
    if (!pull) refuse(node, "its gradient is too long a formula. Give physics.gravity instead.");
    add_acceleration(settings.components[axis], *pull, node);
  }
}

/// Omega^2 r - (Omega . r) Omega.
void add_centrifugal(const Node& node, int dimensions, GravitySettings& settings) {
  const Double3& omega = settings.rotation;
  const double squared = omega[0] * omega[0] + omega[1] * omega[1] + omega[2] * omega[2];
  for (int axis = 0; axis < 3; ++axis) {
    for (int along = 0; along < dimensions; ++along) {
      const double factor = (axis == along ? squared : 0) - omega[axis] * omega[along];
      if (factor == 0) continue;
      if (axis >= dimensions) {
        refuse(node, fmt::format("its centrifugal force points along {}, which the mesh lacks.",
                                 kAxisNames[axis]));
      }
      const Formula coordinate{{{std::array{Operation::x, Operation::y, Operation::z}[along]}}};
      add_acceleration(settings.components[axis],
                       combine(Operation::multiply, coordinate, constant_formula(factor)), node);
    }
  }
}

void read_rotation(const Section& frame, const PackageInput& input, GravitySettings& settings) {
  const Node* rotation = frame.find("rotation");
  if (rotation == nullptr) {
    if (const Node* idle = frame.find("centrifugal"))
      refuse(*idle, "it has no effect without `rotation`.");
    return;
  }
  const auto nodes = read_vector(*rotation);
  for (int axis = 0; axis < 3; ++axis) {
    settings.rotation[axis] = read_number(*nodes[axis], input.constants);
  }
  if (read_switch(frame.get("centrifugal")))
    add_centrifugal(*rotation, input.domain.dimensions, settings);
}

std::shared_ptr<const PackageSettings> read_gravity(const PackageInput& input) {
  const Section& physics = input.physics_section;
  auto settings = std::make_shared<GravitySettings>();
  settings->does_work = input.solver.model->has(Capability::adiabatic_gas);
  read_components(input, *settings);
  if (const Node* potential = physics.find("potential"))
    read_potential(*potential, input, *settings);
  if (Node* frame = physics.find("frame")) read_rotation(Section(*frame), input, *settings);
  return settings->acts_on_gas() || has_self_gravity(physics) ? settings : nullptr;
}

}  // namespace
}  // namespace dispatch::input

namespace dispatch {

std::vector<std::string> GravitySettings::history_columns() const {
  if (!does_work) return {};
  return {kGravityErrorColumn, "gravity_energy"};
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
