// `solver.dual_energy`.
#include "physics/dual_energy/settings.hpp"
#include "physics/input/package_input.hpp"

namespace dispatch::input {
namespace {

std::vector<Key> dual_energy_keys() {
  return {Key("solver.dual_energy", Type::boolean,
              "Also carries the internal energy, for gas in which the total energy loses it.")
              .by_default("false")
              .needing(Capability::adiabatic_gas)
              .on_restart(RestartRule::fixed)};
}

std::shared_ptr<const PackageSettings> read_dual_energy(const PackageInput& input) {
  input.solver.dual_energy = read_switch(input.solver_section.get("dual_energy"));
  return input.solver.dual_energy ? std::make_shared<DualEnergySettings>() : nullptr;
}

}  // namespace
}  // namespace dispatch::input

namespace dispatch {

std::map<std::string, std::string> DualEnergySettings::fixed_values() const {
  return {{"solver.dual_energy", "true"}};
}

template <>
PackageKind kind_of<DualEnergySettings>() {
  return {DualEnergySettings::kName, input::dual_energy_keys(), input::read_dual_energy};
}

}  // namespace dispatch
