// `physics`, `solver` and `scheduler`.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/problem/sections.hpp"

namespace dispatch::input {
namespace {

double read_parameter(const Section& physics, const Parameter& parameter,
                      const FormulaScope& constants, bool in_single) {
  if (!parameter.fallback && physics.find(parameter.name) == nullptr) {
    fail(physics.node().place,
         fmt::format("physics.{} is required, but missing. {}", parameter.name, parameter.advice));
  }
  const Node& node =
      parameter.fallback ? physics.get(parameter.name) : physics.require(parameter.name);
  const double value = read_number(node, constants);
  if (value <= parameter.above) {
    refuse(node, fmt::format("it must be greater than {}. {}", parameter.above, parameter.advice));
  }
  const auto rounded = static_cast<float>(value);
  if (in_single && (!std::isfinite(rounded) || rounded <= parameter.above)) {
    refuse(node, fmt::format("single precision rounds that to {}. Set solver.precision to double.",
                             rounded));
  }
  return value;
}

bool needs_temperature(const Node& node) {
  return node.key == kTemperatureKey || (node.entry != nullptr && node.entry->needs_temperature) ||
         std::ranges::any_of(node.children, needs_temperature);
}

std::vector<std::string> equation_names() {
  std::vector<std::string> names;
  for (const Model& model : models()) {
    if (std::ranges::count(names, model.name) == 0) names.push_back(model.name);
  }
  return names;
}

ProblemKey parameter_key(const Parameter& parameter) {
  const Key key = Key("physics." + parameter.name, Type::number,
                      parameter.help.empty() ? parameter.advice : parameter.help)
                      .in(parameter.dimension.value_or(dimension::kNone));
  return fixed(parameter.fallback ? key.by_default(*parameter.fallback) : key.required("1"),
               [name = parameter.name](const Problem& problem) {
                 return fmt::to_string(problem.solver.parameters.at(name));
               });
}

}  // namespace

ProblemKeys equation_keys(const Model& model) {
  ProblemKeys keys{
      Key("physics", Type::section, "The equations, and what acts on the gas."),
      fixed(Key("physics.equations", Type::word, "The equations to solve.")
                .one_of(equation_names())
                .by_default(models().front().name),
            [](const Problem& problem) { return problem.solver.model->name; }),
  };
  for (const Parameter& parameter : model.parameters) keys.push_back(parameter_key(parameter));
  return keys;
}

ProblemKeys temperature_keys() {
  return {Key("physics.mean_molecular_weight", Type::number,
              "The mu in pressure = density kB temperature / (mu mp).")
              .by_default_derived("0.6 with units, 1 without")
              .needing(Capability::gas)};
}

ProblemKeys solver_keys(const Model& model) {
  const std::vector<std::string>& riemann = model.riemann_solvers;
  return {
      Key("solver", Type::section, "The numerical scheme."),
      fixed(Key("solver.precision", Type::word,
                "Mixed has fields in double and fluxes in single. Unless it is given, it rises "
                "where single is not enough.")
                .one_of({"single", "double", "mixed"})
                .by_default("single"),
            [](const Problem& problem) {
              return problem.solver.precision == Precision::float32 ? "single" : "mixed or double";
            }),
      Key("solver.cfl", Type::number, "The share of the longest stable step, at most 1.")
          .by_default(Problem{}.cfl),
      Key("solver.riemann", Type::word, "The Riemann solver.")
          .one_of(riemann)
          .by_default(riemann.empty() ? "" : riemann.front())
          .needing(Capability::riemann_solver),
      Key("solver.reconstruction", Type::word,
          "Parabolic is sharper, and costs about twice as much.")
          .one_of({"linear", "parabolic"})
          .by_default("linear")
          .needing(Capability::gas),
      Key("solver.limiter", Type::word, "The slope limiter: monotonised central, or minmod.")
          .one_of({"mc", "minmod"})
          .by_default("mc")
          .needing(Capability::riemann_solver),
  };
}

ProblemKeys scheduler_keys() {
  const SchedulerSettings usual;
  return {
      Key("scheduler", Type::section,
          "How work is launched. It changes the speed, and never the result."),
      Key("scheduler.bunch", Type::count, "The most patches in one kernel launch.")
          .by_default_derived(
              fmt::format("{} in 3D, and otherwise {}", usual.bunch, kLargestBunch)),
      Key("scheduler.streams", Type::count, "The CUDA streams that share the launches.")
          .by_default(usual.streams),
      Key("scheduler.graphs", Type::boolean, "Replays launch sequences that repeat as CUDA graphs.")
          .by_default(fmt::to_string(usual.graphs)),
  };
}

const Model& read_equations(const Section& physics) {
  const std::string name = equation_names()[read_choice(physics.get("equations"))];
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
    settings.parameters[parameter.name] = read_parameter(
        physics, parameter, constants, settings.precision == Precision::float32 || settings.mixed);
  }
}

void read_solver(const Section& solver, Problem& problem) {
  SolverSettings& settings = problem.solver;
  problem.precision_is_given = solver.find("precision") != nullptr;
  const Node& precision = solver.get("precision");
  const auto choice = read_choice(precision);
  settings.precision = choice == 0 ? Precision::float32 : Precision::float64;
  settings.mixed = choice == 2;
  const bool is_gas = settings.model->has(Capability::gas);
  if (settings.mixed && !is_gas) refuse(precision, "only hydro and MHD have that. Use double.");
  if (settings.model->has(Capability::riemann_solver)) {
    settings.riemann = settings.model->riemann_solvers[read_choice(solver.get("riemann"))];
    settings.limiter = std::array{Limiter::mc, Limiter::minmod}[read_choice(solver.get("limiter"))];
  }
  if (!is_gas) return;
  settings.reconstruction = std::array{
      Reconstruction::linear, Reconstruction::parabolic}[read_choice(solver.get("reconstruction"))];
  if (settings.reconstruction == Reconstruction::parabolic && settings.limiter != Limiter::mc) {
    refuse(solver.get("limiter"),
           "the parabolic reconstruction has its own limiter. Remove one of the two.");
  }
}

void read_cfl(const Section& solver, const FormulaScope& constants, Problem& problem) {
  const Node& cfl = solver.get("cfl");
  problem.cfl = read_positive(cfl, constants);
  if (problem.cfl > 1) {
    refuse(cfl, fmt::format("the scheme is unstable above 1. The default is {}.", Problem{}.cfl));
  }
}

void read_molecular_weight(const Section& root, const FormulaScope& constants, Problem& problem) {
  if (!problem.solver.model->has(Capability::gas)) return;
  const Section physics = root.section("physics");
  const bool has_temperature =
      problem.is_adiabatic() && (constants.base_sizes || needs_temperature(root.node()) ||
                                 mentions(root.node(), kTemperatureKey));
  if (!has_temperature && !uses_molecular_weight(root, constants)) {
    const Node* idle = physics.find("mean_molecular_weight");
    if (idle != nullptr)
      refuse(*idle, "nothing speaks of a temperature or of `mu`, so it has no effect.");
    return;
  }
  const std::optional<Double3>& units = constants.base_sizes;
  const double weight = read_positive(
      physics.get_derived("mean_molecular_weight", usual_molecular_weight(constants)), constants);
  if (!has_temperature) return;
  const double per_proton =
      units ? kBoltzmannErgsPerKelvin / kProtonGrams / dimension::kSpeed.to_the(2).size(*units) : 1;
  problem.gas_constant = per_proton / weight;
}

SchedulerSettings read_scheduler(const Section& scheduler, const FormulaScope& constants,
                                 int dimensions) {
  const auto count = [&](const Node& node, int most) {
    return static_cast<int>(read_count(node, constants, 1, most));
  };
  SchedulerSettings settings;
  // Flat patches are so small that a launch takes longer to queue than to run.
  const int usual = dimensions < 3 ? kLargestBunch : settings.bunch;
  settings.bunch = count(scheduler.get_derived("bunch", usual), kLargestBunch);
  settings.streams = count(scheduler.get("streams"), 128);
  settings.graphs = read_switch(scheduler.get("graphs"));
  return settings;
}

}  // namespace dispatch::input
