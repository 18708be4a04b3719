// `initial`.
#include <fmt/format.h>

#include "io/problem/keys.hpp"
#include "io/problem/sections.hpp"
#include "io/problem/state.hpp"

namespace dispatch::input {
namespace {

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

/// The three components of `magnetic` gain sources.
std::array<Formula, 3> read_potential(const StateReader& state, int dimensions,
                                      std::span<Field> magnetic) {
  std::array<Formula, 3> formulas;
  for (int component = 0; component < 3; ++component) {
    const Variable variable{"", kVectorPotential, component, "", ""};
    const Field potential = state.field(variable);
    check_has_curl(potential, component, dimensions);
    formulas[component] = potential.formula;
    for (int axis = 0; axis < 3; ++axis) {
      if (axis == component || potential.non_zero == nullptr) continue;
      magnetic[axis].sources.push_back(potential.non_zero);
    }
  }
  return formulas;
}

ProblemKey with_fixed_formulas(const Key& key) {
  const std::string name = key.path.substr(key.path.find('.') + 1);
  const auto is_same = [name](const Problem& earlier, const Problem& now) {
    const std::vector<Variable> variables = now.solver.variables();
    for (std::size_t n = 0; n < variables.size(); ++n) {
      if (variables[n].key == name && earlier.initial.variables[n] != now.initial.variables[n])
        return false;
    }
    return true;
  };
  return fixed_unshown(key, is_same, ", with its regions and constants,");
}

ProblemKey potential_key() {
  return fixed_unshown(Key("initial." + kVectorPotential, list_of(Type::formula, 3, 3),
                           "Its curl is added to the magnetic field at the start.")
                           .in(dimension::kMagneticField * dimension::kLength)
                           .by_default("0")
                           .needing(Capability::magnetic_field),
                       [](const Problem& earlier, const Problem& now) {
                         return earlier.initial.vector_potential == now.initial.vector_potential;
                       });
}

}  // namespace

ProblemKeys initial_keys(const Model& model, const std::vector<std::string>& scalars) {
  ProblemKeys variables = variable_keys("initial", model, scalars, "at the start");
  for (ProblemKey& key : variables) key = with_fixed_formulas(key);
  variables.push_back(potential_key());

  ProblemKeys keys{fixed_through_others(
      Key("initial", Type::section, "The state at the start, as formulas of position."))};
  append(keys, variables);
  for (const Key& key : region_keys("initial", variables))
    keys.push_back(fixed_through_others(key));
  keys.push_back(
      fixed(Key("initial.file", Type::path,
                "Arrays, a snapshot or a checkpoint, for the variables that have no formula."),
            [](const Problem& problem) {
              return problem.initial_file ? problem.initial_file->path.filename().string() : "none";
            }));
  return keys;
}

void read_initial_file(const Section& initial, const std::filesystem::path& problem_file,
                       Problem& problem) {
  Node* node = initial.find("file");
  if (node == nullptr) return;
  const std::filesystem::path path = read_path(*node, problem_file);
  problem.initial_file = {std::filesystem::absolute(path).lexically_normal(), introduce(*node)};
  problem.initial.preloaded = true;
  node->text = problem.initial_file->path;  // So that problem.yaml finds it from its own folder.
  node->quoted = true;
}

void read_initial(const Section& initial, const FormulaScope& constants, Problem& problem) {
  const Model& model = *problem.solver.model;
  FormulaScope space = constants;
  space.dimensions = problem.domain.dimensions;

  const StateReader state(initial, space);
  std::vector<Field> fields = state.fields(problem);
  if (model.magnetic) {
    problem.initial.vector_potential = read_potential(
        state, space.dimensions, std::span(fields).subspan(model.variables.size() - 3));
  }
  problem.initial_regions = state.effective_regions();
  for (const Field& field : fields) {
    problem.initial.variables.push_back(field.formula);
    problem.initial_sources.push_back(field.describe_sources());
  }
}

}  // namespace dispatch::input
