// `constants` and `formulas`, and the scopes that formulas are read in.
#include <fmt/format.h>

#include <algorithm>

#include "io/problem/sections.hpp"
#include "physics/formula/spelling.hpp"

namespace dispatch::input {

namespace {

const std::string kMolecularWeight = "mu";

std::map<std::string, Quantity> derivatives(bool magnetic) {
  using namespace dimension;
  std::map<std::string, Quantity> all{
      {"velocity_divergence", {state_variable(kFirstDerivative), kNone / kTime}}};
  for (int axis = 0; axis < 3; ++axis) {
    const auto component = [&](int first) { return state_variable(first + axis); };
    all["vorticity_" + kAxisNames[axis]] = {component(kFirstDerivative + 1), kNone / kTime};
    if (!magnetic) continue;
    all["current_" + kAxisNames[axis]] = {component(kFirstDerivative + 4),
                                          kMagneticField / kLength};
  }
  return all;
}

void add_built_in_constants(const Section& root, FormulaScope& scope) {
  const bool units = scope.base_sizes.has_value();
  const Node* weight = root.section("physics").find("mean_molecular_weight");
  scope.named = {
      {"kB", {units ? "1 kB" : "1"}},
      {"mp", {units ? "1 mp" : "1"}},
      {"G", {units ? fmt::format("{} cm^3/g/s^2", kGravitationInCgs) : "1"}},
      {kMolecularWeight,
       {weight != nullptr ? weight->text : fmt::to_string(usual_molecular_weight(scope))}}};
  if (Node* gravity = root.section("physics").find("self_gravity")) {
    const Node* given = gravity->find("G");
    if (given != nullptr && !mentions(*given, "G")) scope.named["G"] = {given->text};
  }
  for (const Node& constant : root.section("constants").node().children) {
    scope.named.erase(constant.key);
  }
}

/// A built-in name gives way to the user's.
void offer(FormulaScope& scope, const std::string& name, const Quantity& quantity) {
  if (scope.has_own(name)) return;
  scope.derived[name] = quantity.formula;
  scope.dimension_of.emplace(name, quantity.dimension);
}

void add_named_formulas(const Section& formulas, const Section& constants, FormulaScope& scope) {
  for (const Node& formula : formulas.node().children) {
    if (!is_name(formula.key)) {
      refuse(formula, "a formula's name has only letters, digits and _, with no digit first.");
    }
    if (const Node* constant = constants.find(formula.key)) {
      refuse(formula, fmt::format("a constant has that name ({}). Rename one.", cite(*constant)));
    }
    scope.named[formula.key] = {read_text(formula, "a formula"),
                                fmt::format("{} at {}", formula.path, formula.place)};
  }
}

}  // namespace

ProblemKeys constant_keys() {
  return {Key("constants", map_of(Type::number),
              "Named numbers for any formula. Later ones may use earlier ones.")
              .in_any_units(),
          Key("formulas", map_of(Type::formula),
              "Named formulas, for any other in which their names have a meaning.")
              .in_any_units()};
}

bool mentions(const Node& node, const std::string& name) {
  if (node.path == "name" || node.path == "output.directory" || node.path == "initial.file")
    return false;
  const auto in_name = [&](std::size_t at) {
    return at < node.text.size() && is_name(std::string{'_', node.text[at]});
  };
  for (auto at = node.text.find(name); at != std::string::npos; at = node.text.find(name, at + 1)) {
    if (!in_name(at - 1) && !in_name(at + name.size())) return true;
  }
  return std::ranges::any_of(node.children, [&](const Node& one) { return mentions(one, name); });
}

FormulaScope read_constants(const Section& root, const std::filesystem::path& problem_file,
                            FormulaScope scope) {
  const Section constants = root.section("constants");
  add_built_in_constants(root, scope);
  if (Node* formulas = root.find("formulas"))
    add_named_formulas(Section(*formulas), constants, scope);
  for (const Node& constant : constants.node().children) {
    if (!is_name(constant.key)) {
      refuse(constant,
             "a constant is written `name: value`, and its name has only letters, digits and _, "
             "with no digit first.");
    }
    const Dimension dimension = read_quantity(constant, scope).dimension;
    scope.constants.emplace(constant.key, read_number(constant, scope, dimension));
    scope.dimension_of.emplace(constant.key, dimension);
  }
  if (Node* tables = root.find("tables")) read_tables(Section(*tables), problem_file, scope);
  return scope;
}

void check_named_formulas(const Section& root, const FormulaScope& constants,
                          const Problem& problem) {
  const Node* formulas = root.find("formulas");
  if (formulas == nullptr) return;
  const FormulaScope state = analysis_scope(constants, problem);
  for (const Node& formula : formulas->children) {
    if (std::ranges::count(problem.solver.scalars, formula.key) > 0) {
      refuse(formula, "physics.scalars has that name. Rename one.");
    }
    read_quantity(formula, state);
  }
}

bool uses_molecular_weight(const Section& root, const FormulaScope& constants) {
  return !constants.has_own(kMolecularWeight) && mentions(root.node(), kMolecularWeight);
}

FormulaScope space_time_scope(const FormulaScope& constants, const Problem& problem) {
  FormulaScope scope = constants;
  scope.dimensions = problem.domain.dimensions;
  scope.time = true;
  return scope;
}

FormulaScope state_scope(const FormulaScope& constants, const Problem& problem) {
  FormulaScope scope = space_time_scope(constants, problem);
  for (const Variable& variable : problem.solver.variables()) {
    scope.state.push_back(variable.name);
    scope.dimension_of.emplace(variable.name, variable.dimension);
  }
  if (problem.gas_constant) {
    const auto named = [&](const char* name) {
      const auto index = std::ranges::find(scope.state, name) - scope.state.begin();
      return Formula{{{Operation::state, static_cast<double>(index)}}};
    };
    scope.derived[kTemperatureKey] = combine(
        Operation::divide, named("pressure"),
        combine(Operation::multiply, named("density"), constant_formula(*problem.gas_constant)));
    scope.dimension_of.emplace(kTemperatureKey, dimension::kTemperature);
  }
  if (const auto potential = problem.solver.potential()) {
    offer(scope, potential->name, {state_variable(kPotentialVariable), potential->dimension});
  }
  if (problem.solver.model->has(Capability::gas)) {
    offer(scope, "sound_speed",
          {combine(Operation::sqrt, sound_speed_squared(problem)), dimension::kSpeed});
    scope.between_steps = {"cooling_rate"};
    for (const auto& [name, quantity] : derivatives(true)) scope.between_steps.push_back(name);
  }
  return scope;
}

FormulaScope analysis_scope(const FormulaScope& constants, const Problem& problem) {
  FormulaScope scope = state_scope(constants, problem);
  scope.between_steps.clear();
  for (const auto& package : problem.packages) {
    for (const auto& [name, quantity] : package->quantities()) offer(scope, name, quantity);
  }
  if (!problem.solver.model->has(Capability::gas)) return scope;
  for (const auto& [name, quantity] : derivatives(problem.solver.model->magnetic))
    offer(scope, name, quantity);
  return scope;
}

Formula sound_speed_squared(const Problem& problem) {
  const auto& parameters = problem.solver.parameters;
  if (!problem.is_adiabatic()) return constant_formula(std::pow(parameters.at("sound_speed"), 2));
  return combine(
      Operation::divide,
      combine(Operation::multiply, constant_formula(parameters.at("gamma")), state_variable(4)),
      state_variable(0));
}

void check_overridden_constants(const Section& root) {
  const std::list<Node>& constants = root.section("constants").node().children;
  std::vector<std::string> in_file;
  for (const Node& constant : constants) {
    if (!constant.from_override) in_file.push_back(constant.key);
  }
  for (const Node& constant : constants) {
    if (!constant.from_override || mentions(root.node(), constant.key)) continue;
    refuse(constant, fmt::format("no formula uses it, so it has no effect. {}",
                                 in_file.empty() ? "Remove it." : suggest(constant.key, in_file)));
  }
}

void doubt_idle_constants(const Section& root, std::span<const Key> keys, Problem& problem) {
  for (const Node& constant : root.section("constants").node().children) {
    for (const char* section : {"physics.", "solver.", "time."}) {
      const std::string key = section + constant.key;
      if (find_key(keys, key) == nullptr || mentions(root.node(), constant.key)) continue;
      problem.warnings.push_back(
          {"constant",
           fmt::format("{} has no effect, since no formula uses it. To set {}, give that key.",
                       introduce(constant), key)});
    }
  }
}

}  // namespace dispatch::input
