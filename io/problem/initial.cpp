// `initial`.
#include <fmt/format.h>

#include "io/problem/keys.hpp"
#include "io/problem/sections.hpp"

namespace dispatch::input {
namespace {

struct Region {
  Section values;
  Formula where;
};

/// One variable's formula, and the nodes that it was made of.
struct Field {
  Formula formula;
  std::vector<const Node*> sources;
  const Node* non_zero = nullptr;  ///< The last source that is not plain zero, if any.
};

std::vector<Region> read_regions(const Section& initial, const FormulaScope& space) {
  std::vector<Region> regions;
  for (const Section& region : initial.sections("regions")) {
    const Node& where = region.require("where", "x < 0.5");
    Formula condition = read_formula(where, space);
    if (condition == constant_formula(0)) {
      refuse(where, "that holds nowhere, so the region has no effect. Make it depend on position.");
    }
    if (region.node().children.size() == 1) {
      refuse(region.node(), "it sets no variable, so it has no effect. Add one beside `where`.");
    }
    regions.push_back({region, std::move(condition)});
  }
  return regions;
}

const Node& component_of(const Node& node, int component) {
  if (component < 0) return node;
  return *read_list(node, 3, "for x, y and z, whatever the mesh's dimension")[component];
}

const Node& background(const Section& initial, const Variable& variable) {
  if (variable.required) {
    return initial.require(variable.key, variable.component < 0 ? "1" : "[1, 0, 0]");
  }
  return variable.component < 0 ? initial.get(variable.key, "0")
                                : initial.get_list(variable.key, 3, "0");
}

Field read_field(const Section& initial, const std::vector<Region>& regions,
                 const Variable& variable, const FormulaScope& space) {
  const Node& first = component_of(background(initial, variable), variable.component);
  Field field{read_formula(first, space), {&first}};
  if (field.formula != Formula{}) field.non_zero = &first;
  for (const Region& region : regions) {
    const Node* given = region.values.find(variable.key);
    if (given == nullptr) continue;
    const Node& node = component_of(*given, variable.component);
    const Formula inside = read_formula(node, space);
    if (conditional(region.where, inside, {}).stack_needed() > kFormulaStack) {
      refuse(node, "with its `where` it is nested too deeply. Move parts into constants.");
    }
    field.formula = conditional(region.where, inside, std::move(field.formula));
    field.sources.push_back(&node);
    if (inside != Formula{}) field.non_zero = &node;
  }
  return field;
}

/// The curl takes each component's derivatives along the two other axes only.
void check_has_curl(const Field& potential, int component, int dimensions) {
  if (potential.non_zero == nullptr) return;
  for (int axis = 0; axis < dimensions; ++axis) {
    if (axis != component && potential.formula.depends_on(axis)) return;
  }
  refuse(*potential.non_zero,
         fmt::format("it has no effect: A_{0} has no curl unless it varies along an axis of the "
                     "mesh other than {0}. Set it to 0, and give a uniform field as `magnetic`.",
                     kAxisNames[component]));
}

/// `fields` end with the three components of the magnetic field, which gain sources.
std::array<Formula, 3> read_potential(const Section& initial, const std::vector<Region>& regions,
                                      const FormulaScope& space, std::vector<Field>& fields) {
  std::array<Formula, 3> formulas;
  for (int component = 0; component < 3; ++component) {
    const Variable variable{"", kVectorPotential, component, "", ""};
    const Field potential = read_field(initial, regions, variable, space);
    check_has_curl(potential, component, space.dimensions);
    formulas[component] = potential.formula;
    for (int axis = 0; axis < 3; ++axis) {
      if (axis == component || potential.non_zero == nullptr) continue;
      fields[fields.size() - 3 + axis].sources.push_back(potential.non_zero);
    }
  }
  return formulas;
}

std::string describe_sources(const std::vector<const Node*>& sources) {
  std::string text = fmt::format("{}: {}", sources.front()->place, describe(*sources.front()));
  std::vector<std::string> others;
  for (std::size_t i = 1; i < sources.size(); ++i) others.push_back(cite(*sources[i]));
  return others.empty() ? text : fmt::format("{} (with {})", text, fmt::join(others, "; "));
}

}  // namespace

void read_initial(const Section& initial, const FormulaScope& constants, Problem& problem) {
  const Model& model = *problem.solver.model;
  FormulaScope space = constants;
  space.dimensions = problem.domain.dimensions;

  const std::vector<Region> regions = read_regions(initial, space);
  std::vector<Field> fields;
  for (const Variable& variable : model.variables) {
    fields.push_back(read_field(initial, regions, variable, space));
  }
  if (model.magnetic) {
    problem.initial.vector_potential = read_potential(initial, regions, space, fields);
  }
  for (const Field& field : fields) {
    problem.initial.variables.push_back(field.formula);
    problem.initial_sources.push_back(describe_sources(field.sources));
  }
}

}  // namespace dispatch::input
