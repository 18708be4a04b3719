// `physics.sinks`.
#include <fmt/format.h>

#include "physics/input/package_input.hpp"
#include "physics/sinks/settings.hpp"

namespace dispatch::input {
namespace {

std::vector<Key> sink_keys() {
  using namespace dimension;
  const std::string path = "physics.sinks", each = path + ".initial[].";
  return all_needing(
      Capability::gas,
      {Key(path, Type::section, "Collapsing gas forms point masses. `true` will do.")
           .or_else(Type::boolean),
       Key(path + ".density", Type::number, "Gas above this forms sinks, and feeds those nearby.")
           .in(kDensity)
           .by_default_derived("8.86 c^2 / (pi G dx^2) to form one, and 1/25 of that to feed it"),
       Key(path + ".initial", list_of(Type::section, 0, kMostSinks),
           "Those that exist at the start."),
       Key(each + "mass", Type::number, "Its mass.").in(kMass).required("1"),
       Key(each + "position", list_of(Type::number, 3, 3), "Where it is, in the box.")
           .in(kLength)
           .required("[0, 0, 0]"),
       Key(each + "velocity", list_of(Type::number, 3, 3), "Its velocity.")
           .in(kSpeed)
           .by_default("0")});
}

Particle read_sink(const Section& entry, const PackageInput& input) {
  Particle sink{.mass = read_positive(entry.require("mass"), input.constants)};
  const auto position = read_vector(entry.require("position"));
  const Node* velocity = entry.find("velocity");
  for (int axis = 0; axis < 3; ++axis) {
    const double at = sink.position[axis] = read_number(*position[axis], input.constants);
    const double lower = input.domain.lower[axis], upper = input.domain.upper[axis];
    if (at < lower || at > upper) {
      refuse(*position[axis],
             fmt::format("it lies outside the box, in which {} runs from {} to {}.",
                         kAxisNames[axis], lower, upper));
    }
    if (velocity != nullptr)
      sink.velocity[axis] = read_number(*read_vector(*velocity)[axis], input.constants);
  }
  return sink;
}

std::shared_ptr<const PackageSettings> read_sinks(const PackageInput& input) {
  Node* node = input.physics_section.find("sinks");
  if (!is_on(node)) return nullptr;
  const std::optional<SelfGravitySettings> gravity = read_attraction(input);
  if (!gravity) {
    refuse(*node, "sinks need physics.self_gravity. With `gas: false` there, only they attract.");
  }
  if (input.domain.dimensions < 3) refuse(*node, "sinks need a mesh in 3D.");
  auto settings = std::make_shared<SinkSettings>();
  settings->gravity = *gravity;
  if (node->kind == Node::Kind::map) {
    const Section sinks(*node);
    if (const Node* density = sinks.find("density"))
      settings->density = read_positive(*density, input.constants);
    const std::vector<Section> entries = sinks.sections("initial");
    if (entries.size() > kMostSinks) {
      refuse(*sinks.find("initial"), fmt::format("there can be at most {} sinks.", kMostSinks));
    }
    for (const Section& entry : entries) settings->initial.push_back(read_sink(entry, input));
  }
  if (!gravity->gas_attracts && settings->initial.empty()) {
    refuse(*node, "gas that does not attract itself forms none. Give some as `initial`.");
  }
  return settings;
}

}  // namespace
}  // namespace dispatch::input

namespace dispatch {

template <>
PackageKind kind_of<SinkSettings>() {
  return {SinkSettings::kName, input::sink_keys(), input::read_sinks};
}

}  // namespace dispatch
