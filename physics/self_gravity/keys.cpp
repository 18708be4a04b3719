// `physics.self_gravity`.
#include <fmt/format.h>

#include "patches/grids/ladder.hpp"
#include "physics/input/package_input.hpp"
#include "physics/self_gravity/settings.hpp"

namespace dispatch::input {
namespace {

constexpr Dimension kGravitationalConstant =
    dimension::kNone / (dimension::kDensity * dimension::kTime * dimension::kTime);

std::vector<Key> self_gravity_keys() {
  const std::string path = "physics.self_gravity";
  return all_needing(
      Capability::gas,
      {Key(path, Type::section, "The gas attracts itself. `true` will do in a file with units.")
           .or_else(Type::boolean),
       Key(path + ".G", Type::number, "The gravitational constant. Required without units.")
           .in(kGravitationalConstant)
           .by_default_derived("its physical value"),
       Key(path + ".boundary", Type::word,
           "With `mesh`, gravity is periodic where the mesh is, and isolated elsewhere.")
           .one_of({"mesh", "isolated"})
           .by_default("mesh"),
       Key(path + ".gas", Type::boolean, "If false, only sinks attract.").by_default("true"),
       Key(path + ".tolerance", Type::number,
           "A solve ends once a cycle changes the force by less than this share.")
           .by_default(1e-2)});
}

double read_constant(Node& node, const FormulaScope& constants) {
  if (const Node* given = node.find("G")) return read_positive(*given, constants);
  if (!constants.base_sizes) {
    refuse(node, "a file without units must give the constant, as in {G: 1}.");
  }
  return kGravitationInCgs / kGravitationalConstant.size(*constants.base_sizes);
}

Domain read_sides(const Node& node, Domain domain) {
  const bool isolated = read_choice(given_or_default(node, "boundary")) == 1;
  int periodic = 0;
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    auto& sides = domain.boundary[axis];
    if (isolated) sides.fill(Boundary::outflow);
    periodic += sides[0] == Boundary::periodic ? 1 : 0;
    if (!is_mirror(sides[0]) && !is_mirror(sides[1])) continue;
    refuse(node, fmt::format("mesh.boundary.{} reflects, and the mirrored mass would not attract. "
                             "Simulate the whole box, or give `boundary: isolated` if the wall is "
                             "no mirror plane.",
                             kAxisNames[axis]));
  }
  if (domain.dimensions == 3 && periodic == 1) {
    refuse(node,
           "in 3D, mesh.boundary must be periodic along none, two or all of the axes. Change "
           "it, or give `boundary: isolated`.");
  }
  return domain;
}

void check_grid(const Node& node, const Domain& domain) {
  constexpr double kMostAspect = 1.5;  // Beyond it, a cycle leaves too much of the error.
  constexpr int kLongestBottom = 2048;
  std::vector<double> sides(domain.dimensions);
  for (int axis = 0; axis < domain.dimensions; ++axis) sides[axis] = domain.cell_size(axis, 0);
  const auto [shortest, longest] = std::ranges::minmax(sides);
  if (longest > kMostAspect * (1 + 1e-9) * shortest) {
    refuse(node, fmt::format("the cells are {:.3g} times as long as they are wide, and its solver "
                             "takes at most {}. Change mesh.cells or the box.",
                             longest / shortest, kMostAspect));
  }
  const Ladder ladder(domain);
  if (std::ranges::max(ladder.size(ladder.bottom())) > kLongestBottom) {
    refuse(node,
           "its solver cannot halve mesh.cells often enough. Give each axis a number of cells "
           "with more factors of two.");
  }
}

std::shared_ptr<const PackageSettings> read_self_gravity(const PackageInput& input) {
  const std::optional<SelfGravitySettings> settings = read_attraction(input);
  if (!settings) return nullptr;
  const Node& node = *input.physics_section.find("self_gravity");
  if (settings->gas_attracts) {
    check_grid(node, input.domain);
    return std::make_shared<SelfGravitySettings>(*settings);
  }
  if (is_on(input.physics_section.find("sinks"))) return nullptr;
  refuse(node,
         "with `gas: false` and no physics.sinks, nothing attracts. Remove it, or add those.");
}

}  // namespace

bool has_self_gravity(const Section& physics) { return is_on(physics.find("self_gravity")); }

bool gas_attracts(const Section& physics) {
  return has_self_gravity(physics) &&
         read_switch(given_or_default(*physics.find("self_gravity"), "gas"));
}

std::optional<SelfGravitySettings> read_attraction(const PackageInput& input) {
  if (!has_self_gravity(input.physics_section)) return std::nullopt;
  Node& node = *input.physics_section.find("self_gravity");
  SelfGravitySettings settings;
  settings.constant = read_constant(node, input.constants);
  settings.gas_attracts = gas_attracts(input.physics_section);
  settings.domain = read_sides(node, input.domain);
  const Node tolerance = given_or_default(node, "tolerance");
  settings.tolerance = read_positive(tolerance, input.constants);
  if (settings.tolerance > 0.1) refuse(tolerance, "it must be at most 0.1.");
  settings.source = introduce(node);
  return settings;
}

}  // namespace dispatch::input

namespace dispatch {

template <>
PackageKind kind_of<SelfGravitySettings>() {
  return {SelfGravitySettings{}.name(), input::self_gravity_keys(), input::read_self_gravity};
}

}  // namespace dispatch
