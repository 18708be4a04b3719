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

}  // namespace dispatch
