#include "physics/gas/models.hpp"
#include "physics/heat/heat.hpp"

namespace dispatch {
namespace {

std::vector<Model>& registered() {
  static std::vector<Model> all{hydro_model(), mhd_model(), heat_model(), isothermal_hydro_model(),
                                isothermal_mhd_model()};
  return all;
}

}  // namespace

std::span<const Model> models() { return registered(); }
void add_model(Model model) { registered().push_back(std::move(model)); }

bool Model::has(Capability capability) const {
  switch (capability) {
    case Capability::gas: return gas;
    case Capability::adiabatic_gas: return adiabatic_gas;
    case Capability::magnetic_field: return magnetic;
    case Capability::riemann_solver: return !riemann_solvers.empty();
    case Capability::known_variables: return known_variables;
    case Capability::none: break;
  }
  return true;
}

std::vector<Variable> SolverSettings::variables() const {
  std::vector<Variable> all = model->variables;
  for (const std::string& name : scalars) all.push_back({name, name, -1, name, name});
  return all;
}

std::optional<Variable> SolverSettings::potential() const {
  const Variable variable{.name = "potential",
                          .key = "potential",
                          .dataset = "gpot",
                          .vtk_name = "potential",
                          .dimension = dimension::kSpeed * dimension::kSpeed};
  const auto is_taken = [&](const std::string& name) {
    return std::ranges::count(scalars, name) > 0;
  };
  if (!has_potential || is_taken(variable.name) || is_taken(variable.dataset)) return std::nullopt;
  return variable;
}

std::vector<Variable> SolverSettings::shown_variables() const {
  std::vector<Variable> all = variables();
  if (const std::optional<Variable> last = potential()) all.push_back(*last);
  return all;
}

}  // namespace dispatch
