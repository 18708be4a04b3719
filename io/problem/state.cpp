#include "io/problem/state.hpp"

#include <fmt/format.h>

namespace dispatch::input {
namespace {

const Node& component_of(const Node& node, int component) {
  if (component < 0) return node;
  return *read_list(node, 3, "for x, y and z, whatever the mesh's dimension")[component];
}

const Node& background(const Section& state, const Variable& variable) {
  if (variable.required) {
    return state.require(variable.key, variable.component < 0 ? "1" : "[1, 0, 0]");
  }
  return variable.component < 0 ? state.get(variable.key, "0")
                                : state.get_list(variable.key, 3, "0");
}

}  // namespace

std::string Field::describe_sources() const {
  std::string text = fmt::format("{}: {}", sources.front()->place, describe(*sources.front()));
  std::vector<std::string> others;
  for (std::size_t i = 1; i < sources.size(); ++i) others.push_back(cite(*sources[i]));
  return others.empty() ? text : fmt::format("{} (with {})", text, fmt::join(others, "; "));
}

Formula read_where(const Node& where, const FormulaScope& scope) {
  Formula condition = read_formula(where, scope);
  if (condition == constant_formula(0)) {
    refuse(where, "that holds nowhere, so it has no effect. Make it depend on position.");
  }
  return condition;
}

StateReader::StateReader(const Section& state, const FormulaScope& scope)
    : state_(state), scope_(scope) {
  for (const Section& region : state.sections("regions")) {
    regions_.push_back({region, read_where(region.require("where", "x < 0.5"), scope)});
    if (region.node().children.size() == 1) {
      refuse(region.node(), "it sets no variable, so it has no effect. Add one beside `where`.");
    }
  }
}

Field StateReader::field(const Variable& variable) const {
  const Node& first = component_of(background(state_, variable), variable.component);
  Field field{read_formula(first, scope_), {&first}};
  if (field.formula != Formula{}) field.non_zero = &first;
  for (const Region& region : regions_) {
    const Node* given = region.values.find(variable.key);
    if (given == nullptr) continue;
    const Node& node = component_of(*given, variable.component);
    const Formula inside = read_formula(node, scope_);
    if (conditional(region.where, inside, {}).stack_needed() > kFormulaStack) {
      refuse(node, "with its `where` it is nested too deeply. Move parts into constants.");
    }
    field.formula = conditional(region.where, inside, std::move(field.formula));
    field.sources.push_back(&node);
    if (inside != Formula{}) field.non_zero = &node;
  }
  return field;
}

std::vector<Field> StateReader::fields(const Problem& problem) const {
  std::vector<Field> all;
  for (const Variable& variable : problem.solver.variables()) all.push_back(field(variable));
  return all;
}

}  // namespace dispatch::input
