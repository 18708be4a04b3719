#include "physics/gas/ideal_gas.hpp"
#include "physics/input/package_input.hpp"
#include "physics/open_sides/settings.hpp"

namespace dispatch {
namespace {

std::shared_ptr<const PackageSettings> read_open_sides(const input::PackageInput& input) {
  if (input.domain.open_sides == 0) return nullptr;
  const Model& model = *input.solver.model;
  auto settings = std::make_shared<OpenSideSettings>();
  const bool is_heat = model.has(Capability::known_variables) && !model.has(Capability::gas);
  (is_heat ? settings->energy : settings->mass) = 0;
  if (model.has(Capability::adiabatic_gas)) settings->energy = in_gas::kPressure;
  return settings;
}

}  // namespace

std::vector<std::string> OpenSideSettings::history_columns() const {
  std::vector<std::string> columns;
  if (mass >= 0) columns.emplace_back("boundary_mass");
  if (energy >= 0) columns.emplace_back("boundary_energy");
  return columns;
}

template <>
PackageKind kind_of<OpenSideSettings>() {
  return {"open_sides", {}, read_open_sides};
}

}  // namespace dispatch
