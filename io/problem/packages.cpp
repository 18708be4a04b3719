#include "io/problem/packages.hpp"

#include <algorithm>
#include <stdexcept>

#include "io/history.hpp"
#include "io/problem/keys.hpp"
#include "io/problem/sections.hpp"
#include "physics/input/package_input.hpp"

namespace dispatch::input {
namespace {

std::string fixed_value(const std::string& package, const Key& key, const Problem& problem) {
  const auto settings = std::ranges::find(problem.packages, package, &PackageSettings::name);
  const bool on = settings != problem.packages.end();
  if (key.restart == RestartRule::fixed_presence) return on ? "on" : "off";
  if (on) return (*settings)->fixed_values().at(key.path);
  return key.fallback.value_or(key.forms.front().shape == Form::Shape::list ? "[]" : "none");
}

ProblemKey with_comparison(const std::string& package, const Key& key) {
  if (key.restart == RestartRule::may_change) return key;
  if (key.restart == RestartRule::no_less) {
    throw std::logic_error(key.path + ": a package's key has no bound to stay above");
  }
  return fixed(
      key, [=](const Problem& problem) { return fixed_value(package, key, problem); }, key.restart);
}

/// A scalar's name is also a name in formulas, a key under `initial` and a dataset in snapshots.
TakenNames taken_names() {
  std::vector<std::string> taken{"x",  "y",   "z",  "r",   "t",           "dx",  "level",
                                 "pi", "and", "or", "not", "coordinates", "gid", "VTKHDF"};
  for (const Model& model : models()) {
    for (const Variable& variable : model.variables) {
      taken.insert(taken.end(), {variable.name, variable.dataset, variable.vtk_name});
    }
    for (const ProblemKeys& state : {initial_keys(model, {}), inflow_keys(model, {})}) {
      for (const Key& key : state) {
        const std::size_t dot = key.path.rfind('.');
        if (dot != std::string::npos) taken.push_back(key.path.substr(dot + 1));
      }
    }
  }
  return {taken, reserved_columns({})};
}

}  // namespace

ProblemKeys package_keys(const std::vector<std::string>& scalars) {
  ProblemKeys keys;
  for (const PackageKind& kind : package_kinds()) {
    for (const Key& key : kind.keys) keys.push_back(with_comparison(kind.name, key));
    if (kind.key_of_scalar == nullptr) continue;
    for (const std::string& scalar : scalars) keys.emplace_back(kind.key_of_scalar(scalar));
  }
  return keys;
}

std::vector<std::string> read_added_scalars(const Section& root) {
  TakenNames taken = taken_names();
  std::vector<std::string> scalars;
  for (const PackageKind& kind : package_kinds()) {
    if (kind.read_scalar_names == nullptr) continue;
    for (const std::string& name : kind.read_scalar_names(root, taken)) {
      scalars.push_back(name);
      taken.of_variables.push_back(name);
    }
  }
  return scalars;
}

void read_packages(const Section& root, const FormulaScope& constants,
                   const std::filesystem::path& problem_file, Problem& problem) {
  const FormulaScope space_time = space_time_scope(constants, problem);
  const FormulaScope state = state_scope(constants, problem);
  const PackageInput input{.physics_section = root.section("physics"),
                           .solver_section = root.section("solver"),
                           .constants = constants,
                           .space_time = space_time,
                           .state = state,
                           .domain = problem.domain,
                           .solver = problem.solver,
                           .gas_constant = problem.gas_constant,
                           .units_are_given = problem.units_are_given,
                           .problem_file = problem_file,
                           .warnings = problem.warnings};
  const auto is_taken = [&](const Key& key) { return problem.solver.model->has(key.needs); };
  for (const PackageKind& kind : package_kinds()) {
    if (!kind.keys.empty() && std::ranges::none_of(kind.keys, is_taken)) continue;
    const std::shared_ptr<const PackageSettings> settings = kind.read(input);
    if (!settings) continue;
    problem.packages.push_back(settings);
    std::ranges::copy(settings->formulas(), std::back_inserter(problem.source_formulas));
  }
}

void check_packages(Problem& problem) {
  std::vector<std::string> columns = built_in_columns();
  for (const HistorySum& sum : problem.output.history_sums) columns.push_back(sum.name);
  for (const HistoryExtreme& extreme : problem.output.history_extremes)
    columns.push_back(extreme.name);
  for (const auto& package : problem.packages) {
    std::ranges::copy(package->history_columns(), std::back_inserter(columns));
  }
  for (const auto& package : problem.packages) {
    package->check({problem.domain, problem.end_time, problem.packages, columns, problem.warnings});
  }
}

std::vector<std::string> reserved_columns(const SolverSettings& solver) {
  std::vector<std::string> names = built_in_columns();
  for (const PackageKind& kind : package_kinds()) {
    if (kind.reserved_columns == nullptr) continue;
    std::ranges::copy(kind.reserved_columns(solver), std::back_inserter(names));
  }
  return names;
}

}  // namespace dispatch::input
