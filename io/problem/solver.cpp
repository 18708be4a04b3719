// `physics`, `solver` and `scheduler`.
#include <fmt/format.h>

#include <cmath>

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

}  // namespace

const Model& read_equations(const Section& physics) {
  std::vector<std::string> names;
  for (const Model& model : models()) names.push_back(model.name);
  return models()[read_choice(physics.get("equations", names.front()), names)];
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
  settings.precision = std::array{
      Precision::float32,
      Precision::float64}[read_choice(solver.get("precision", "single"), {"single", "double"})];

  const std::vector<std::string>& riemann = settings.model->riemann_solvers;
  if (!riemann.empty()) {
    settings.riemann = riemann[read_choice(solver.get("riemann", riemann.front()), riemann)];
    settings.limiter = std::array{
        Limiter::mc, Limiter::minmod}[read_choice(solver.get("limiter", "mc"), {"mc", "minmod"})];
  }

  const Node& cfl = solver.get("cfl", problem.cfl);
  problem.cfl = read_positive(cfl, constants);
  if (problem.cfl > 1) {
    refuse(cfl, fmt::format("the scheme is unstable above 1. The default is {}.", Problem{}.cfl));
  }
}

SchedulerSettings read_scheduler(const Section& scheduler, const FormulaScope& constants) {
  const auto count = [&](std::string_view key, int fallback, int most) {
    return static_cast<int>(read_count(scheduler.get(key, fallback), constants, 1, most));
  };
  SchedulerSettings settings;
  settings.bunch = count("bunch", settings.bunch, 4096);
  settings.streams = count("streams", settings.streams, 128);
  const Node& graphs = scheduler.get("graphs", settings.graphs ? "true" : "false");
  settings.graphs = read_choice(graphs, {"false", "true"}) == 1;
  return settings;
}

}  // namespace dispatch::input
