#include "io/problem/state.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace dispatch::input {
namespace {

const Node& component_of(const Node& node, int component) {
  if (component < 0) return node;
  return *read_vector(node)[component];
}

/// The node that sets a variable, if any. The pressure may be set by a temperature.
const Node* setter(const Section& values, const Variable& variable) {
  const Node* own = values.find(variable.key);
  const Node* temperature = variable.key == "pressure" ? values.find(kTemperatureKey) : nullptr;
  if (own != nullptr && temperature != nullptr) {
    refuse(*temperature, fmt::format("there is also {}. Give one of the two.", cite(*own)));
  }
  return own != nullptr ? own : temperature;
}

const Node& background(const Section& state, const Variable& variable) {
  if (const Node* given = setter(state, variable)) return *given;
  if (variable.required) return state.require(variable.key);
  return variable.component < 0 ? state.get(variable.key) : state.get_list(variable.key, 3);
}

}  // namespace

ProblemKeys variable_keys(const std::string& section, const Model& model,
                          const std::vector<std::string>& scalars, std::string_view place) {
  const auto path = [&](const std::string& key) { return fmt::format("{}.{}", section, key); };
  ProblemKeys keys;
  for (const Variable& variable : model.variables) {
    if (variable.component > 0) continue;
    const bool is_vector = variable.component == 0;
    const std::string help =
        fmt::format("The {} {}.{}", variable.meaning.empty() ? variable.key : variable.meaning,
                    place, variable.positive ? " It must be positive." : "");
    const Key key =
        Key(path(variable.key), is_vector ? list_of(Type::formula, 3, 3) : Type::formula, help)
            .in(variable.dimension);
    keys.emplace_back(variable.required ? key.required(is_vector ? "[1, 0, 0]" : "1")
                                        : key.by_default("0"));
  }
  if (model.has(Capability::adiabatic_gas)) {
    keys.emplace_back(Key(path(kTemperatureKey), Type::formula,
                          fmt::format("The temperature {}, in place of the pressure.", place))
                          .in(dimension::kTemperature));
  }
  for (const std::string& scalar : scalars) {
    keys.emplace_back(Key(path(scalar), Type::formula, fmt::format("A mass fraction {}.", place))
                          .by_default("0"));
  }
  return keys;
}

ProblemKeys region_keys(const std::string& section, const ProblemKeys& variables) {
  const std::string list = section + ".regions";
  ProblemKeys keys{
      Key(list, list_of(Type::section),
          "Parts with other values. Later ones override earlier ones."),
      Key(list + "[].where", Type::formula, "The condition for the part.")
          .in_any_units()
          .required("x < 0.5"),
  };
  for (const Key& whole : variables) {
    const std::string path = list + "[]" + whole.path.substr(section.size());
    keys.emplace_back(
        Key(path, whole.forms.front(), fmt::format("Replaces {} in the part.", whole.path))
            .in(whole.dimension)
            .needing(whole.needs));
  }
  return keys;
}

std::string Field::describe_sources() const {
  std::string text = introduce(*sources.front());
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
    regions_.push_back({region, read_where(region.require("where"), scope)});
    if (region.node().children.size() == 1) {
      refuse(region.node(), "it sets no variable, so it has no effect. Add one beside `where`.");
    }
  }
}

Field StateReader::field(const Variable& variable, const Formula& pressure_per_kelvin,
                         const std::optional<Formula>& from_file) const {
  const auto read = [&](const Node& node) {
    Formula formula = read_formula(node, scope_);
    if (variable.key != "pressure" || node.key != kTemperatureKey) return formula;
    formula = combine(Operation::multiply, std::move(formula), pressure_per_kelvin);
    if (formula.stack_needed() > kFormulaStack) {
      refuse(node, "with the density it is nested too deeply. Move parts into constants.");
    }
    return formula;
  };
  const bool stored =
      from_file && state_.find("file") != nullptr && setter(state_, variable) == nullptr;
  const Node& first = stored ? *state_.find("file")
                             : component_of(background(state_, variable), variable.component);
  Field field{stored ? *from_file : read(first), {&first}};
  if (field.formula != Formula{}) field.non_zero = &first;
  for (const Region& region : regions_) {
    const Node* given = setter(region.values, variable);
    if (given == nullptr) continue;
    const Node& node = component_of(*given, variable.component);
    const Formula inside = read(node);
    if (conditional(region.where, inside, {}).stack_needed() > kFormulaStack) {
      refuse(node, "with its `where` it is nested too deeply. Move parts into constants.");
    }
    field.formula = conditional(region.where, inside, std::move(field.formula));
    field.sources.push_back(&node);
    if (inside != Formula{}) field.non_zero = &node;
  }
  return field;
}

std::vector<CitedFormula> StateReader::effective_regions() const {
  std::vector<CitedFormula> all;
  for (auto region = regions_.begin(); region != regions_.end(); ++region) {
    Formula where = region->where;
    for (auto later = std::next(region); later != regions_.end(); ++later) {
      const auto sets_again = [&](const Node& key) {
        return later->values.find(key.key) != nullptr;
      };
      if (!std::ranges::all_of(region->values.node().children, sets_again)) continue;
      Formula rest = conditional(later->where, {}, where);
      if (rest.stack_needed() <= kFormulaStack) where = std::move(rest);
    }
    all.push_back({where, introduce(*region->values.find("where"))});
  }
  return all;
}

std::vector<Field> StateReader::fields(const Problem& problem) const {
  std::vector<Field> all;
  Formula pressure_per_kelvin;
  for (const Variable& variable : problem.solver.variables()) {
    // A file's field is on the faces already, and these formulas add to it.
    const Instruction stored{Operation::state, static_cast<double>(all.size())};
    all.push_back(field(variable, pressure_per_kelvin,
                        variable.key == "magnetic" ? Formula{} : Formula{{stored}}));
    if (variable.key != "density" || !problem.gas_constant) continue;
    pressure_per_kelvin =
        combine(Operation::multiply, all.back().formula, constant_formula(*problem.gas_constant));
  }
  return all;
}

}  // namespace dispatch::input
