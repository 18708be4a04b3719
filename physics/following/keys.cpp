// `physics.frame.follow`.
#include <fmt/format.h>

#include <algorithm>

#include "physics/following/settings.hpp"
#include "physics/input/package_input.hpp"
#include "physics/input/samples.hpp"

namespace dispatch::input {
namespace {

std::shared_ptr<const PackageSettings> read_following(const PackageInput& input) {
  Node* frame = input.physics_section.find("frame");
  if (frame == nullptr) return nullptr;
  const Node* follow = Section(*frame).find("follow");
  if ((follow == nullptr) == (frame->find("rotation") == nullptr)) {
    refuse(*frame, "it needs either `rotation` or `follow`, and not both.");
  }
  if (follow == nullptr) return nullptr;
  auto settings = std::make_shared<FollowingSettings>();
  settings->weight = {read_formula(*follow, input.state), introduce(*follow)};
  if (settings->weight.formula == Formula{}) refuse(*follow, "a weight of 0 follows nothing.");
  for (int axis = 0; axis < input.domain.dimensions; ++axis) {
    settings->moves[axis] = true;
    for (int side = 0; side < 2; ++side) {
      if (is_mirror(input.domain.boundary[axis][side])) settings->moves[axis] = false;
    }
  }
  if (std::ranges::count(settings->moves, true) == 0) {
    refuse(*follow, "the frame cannot move, since mesh.boundary has a wall on each axis.");
  }
  return settings;
}

}  // namespace
}  // namespace dispatch::input

namespace dispatch {

void FollowingSettings::check(const WholeProblem& problem) const {
  for (const FormulaPoint& at : input::box_samples(problem.domain)) {
    FormulaPoint shifted = at;
    for (int axis = 0; axis < 3; ++axis) {
      if (moves[axis]) shifted.position[axis] += problem.domain.cell_size(axis, 0);
    }
    for (const auto& package : problem.packages) {
      if (package->acceleration(at) == package->acceleration(shifted)) continue;
      problem.warnings.push_back(
          {"following", fmt::format("{} moves the box, and with it the origin of the formulas of "
                                    "{}, which vary along its way.",
                                    weight.source, package->name())});
      return;
    }
  }
}

template <>
PackageKind kind_of<FollowingSettings>() {
  return {"frame",
          {input::Key("physics.frame.follow", input::Type::formula,
                      "A weight, as a formula of the state. Its mean velocity is kept at 0.")
               .in_any_units()
               .needing(Capability::gas)
               .on_restart(input::RestartRule::fixed_presence)},
          input::read_following};
}

}  // namespace dispatch
