// `physics`, `solver` and `scheduler`.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/problem/keys.hpp"
#include "io/problem/sections.hpp"

namespace dispatch::input {
namespace {

double read_parameter(const Section& physics, const Parameter& parameter,
                      const FormulaScope& constants, Precision precision) {
  if (!parameter.fallback && physics.find(parameter.name) == nullptr) {
    fail(physics.node().place,
         fmt::format("physics.{} is required, but missing. {}", parameter.name, parameter.advice));
  }
  const Node& node = physics.get(parameter.name, parameter.fallback.value_or(0));
  const double value = read_number(node, constants);
  if (value <= parameter.above) {
    refuse(node, fmt::format("it must be greater than {}. {}", parameter.above, parameter.advice));
  }
  const auto rounded = static_cast<float>(value);
  if (precision == Precision::float32 && (!std::isfinite(rounded) || rounded <= parameter.above)) {
    refuse(node, fmt::format("single precision rounds that to {}. Set solver.precision to double.",
                             rounded));
  }
  return value;
}

bool has_key(const Node& node, std::string_view key) {
  return std::ranges::any_of(
      node.children, [&](const Node& child) { return child.key == key || has_key(child, key); });
}

}  // namespace

const Model& read_equations(const Section& physics) {
  std::vector<std::string> names;
  for (const Model& model : models()) {
    if (std::ranges::count(names, model.name) == 0) names.push_back(model.name);
  }
  const std::string& name = names[read_choice(physics.get("equations", names.front()), names)];
  const Model& first = *std::ranges::find(models(), name, &Model::name);
  const auto sets_apart = [&](const Parameter& parameter) {
    return physics.find(parameter.name) != nullptr &&
           std::ranges::count(first.parameters, parameter.name, &Parameter::name) == 0;
  };
  for (const Model& model : models()) {
    if (model.name == name && std::ranges::any_of(model.parameters, sets_apart)) return model;
  }
  return first;
}

void read_parameters(const Section& physics, const FormulaScope& constants, Problem& problem) {
  SolverSettings& settings = problem.solver;
  for (const Parameter& parameter : settings.model->parameters) {
    settings.parameters[parameter.name] =
        read_parameter(physics, parameter, constants, settings.precision);
  }
}

void read_solver(const Section& solver, const FormulaScope& constants, Problem& problem) {
  SolverSettings& settings = problem.solver;
  problem.precision_is_given = solver.find("precision") != nullptr;
  settings.precision = std::array{
      Precision::float32,
      Precision::float64}[read_choice(solver.get("precision", "single"), {"single", "double"})];

  const std::vector<std::string>& riemann = settings.model->riemann_solvers;
  if (!riemann.empty()) {
    settings.riemann = riemann[read_choice(solver.get("riemann", riemann.front()), riemann)];
    settings.limiter = std::array{
        Limiter::mc, Limiter::minmod}[read_choice(solver.get("limiter", "mc"), {"mc", "minmod"})];
  }

  if (has_variable(*settings.model, "pressure")) {
    settings.dual_energy = read_switch(solver.get("dual_energy", "false"));
  }

  const Node& cfl = solver.get("cfl", problem.cfl);
  problem.cfl = read_positive(cfl, constants);
  if (problem.cfl > 1) {
    refuse(cfl, fmt::format("the scheme is unstable above 1. The default is {}.", Problem{}.cfl));
  }
}

void read_molecular_weight(const Section& root, const FormulaScope& constants, Problem& problem) {
  if (!has_variable(*problem.solver.model, "pressure")) return;
  const Section physics = root.section("physics");
  if (!has_key(root.node(), kTemperatureKey) && !mentions(root.node(), kTemperatureKey) &&
      physics.find("cooling") == nullptr) {
    const Node* idle = physics.find("mean_molecular_weight");
    if (idle != nullptr) refuse(*idle, "nothing speaks of a temperature, so it has no effect.");
    return;
  }
  const std::optional<Double3>& units = constants.base_sizes;
  const double weight =
      read_positive(physics.get("mean_molecular_weight", units ? 0.6 : 1), constants);
  const double per_proton =
      units ? kBoltzmannErgsPerKelvin / kProtonGrams / dimension::kSpeed.to_the(2).size(*units) : 1;
  problem.gas_constant = per_proton / weight;
}

void read_gravity(const Section& physics, const FormulaScope& constants, Problem& problem) {
  if (!has_variable(*problem.solver.model, "density")) return;
  const auto nodes = read_list(physics.get_list("gravity", 3, "0"), 3,
                               "for x, y and z, whatever the mesh's dimension");
  std::array<Formula, 3> gravity;
  for (int axis = 0; axis < 3; ++axis) {
    gravity[axis] = read_formula(*nodes[axis], space_time_scope(constants, problem));
    problem.source_formulas.push_back({gravity[axis], introduce(*nodes[axis])});
    if (gravity[axis].is_constant() && !std::isfinite(gravity[axis]({}))) {
      refuse(*nodes[axis], fmt::format("that comes to {}. It must be finite.", gravity[axis]({})));
    }
    if (axis >= problem.domain.dimensions && gravity[axis] != Formula{}) {
      refuse(*nodes[axis], fmt::format("the mesh has no {} axis. Set it to 0, or give mesh.cells "
                                       "that axis.",
                                       kAxisNames[axis]));
    }
  }
  if (gravity != std::array<Formula, 3>{}) problem.surroundings.gravity = gravity;
}

SchedulerSettings read_scheduler(const Section& scheduler, const FormulaScope& constants) {
  const auto count = [&](std::string_view key, int fallback, int most) {
    return static_cast<int>(read_count(scheduler.get(key, fallback), constants, 1, most));
  };
  SchedulerSettings settings;
  settings.bunch = count("bunch", settings.bunch, 4096);
  settings.streams = count("streams", settings.streams, 128);
  const Node& graphs = scheduler.get("graphs", settings.graphs ? "true" : "false");
  settings.graphs = read_switch(graphs);
  return settings;
}

}  // namespace dispatch::input
