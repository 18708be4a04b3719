// `physics.viscosity`, `resistivity`, `scalar_diffusivity` and `conduction`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "patches/platform/error.hpp"
#include "physics/diffusion/settings.hpp"
#include "physics/gas/gas_law.hpp"
#include "physics/input/package_input.hpp"

namespace dispatch::input {
namespace {

using namespace diffusion;

std::vector<Key> diffusion_keys() {
  using namespace dimension;
  const auto diffusivity = [](const char* path, const char* help, Capability needs) {
    return Key(path, Type::formula, help).in(kSpeed * kLength).needing(needs);
  };
  std::vector<Key> keys = all_needing(
      Capability::adiabatic_gas,
      {
          Key("physics.conduction", Type::section,
              "A flux of heat down the gradient of the temperature.")
              .needing_temperature(),
          Key("physics.conduction.conductivity", Type::formula,
              "That flux over the gradient: a formula of the state.")
              .in(kEnergy / kTime / kLength / kTemperature)
              .required("0.01"),
          Key("physics.conduction.along_field", Type::boolean,
              "Whether heat flows only along the magnetic field.")
              .by_default("false"),
          Key("physics.conduction.saturation", Type::number,
              "Keeps the flux under 5 times this times density (pressure/density)^1.5."),
      });
  keys.insert(
      keys.begin(),
      {diffusivity("physics.viscosity", "The kinematic shear viscosity: a formula of the state.",
                   Capability::gas),
       diffusivity("physics.resistivity", "The magnetic diffusivity: a formula of the state.",
                   Capability::magnetic_field),
       diffusivity("physics.scalar_diffusivity", "That of all scalars: a formula of the state.",
                   Capability::gas)});
  return keys;
}

void read_coefficient(const Node* node, Process process, double factor, const PackageInput& input,
                      DiffusionSettings& settings) {
  if (node == nullptr) return;
  const Formula formula = read_formula(*node, input.state);
  if (formula.uses_state(kPotentialVariable)) {
    refuse(*node, "a coefficient is needed in the halo too, where there is no `potential`.");
  }
  if (formula.is_constant() && read_non_negative(*node, input.state) == 0) return;
  settings.processes.present |= 1U << process;
  if (!formula.is_constant()) settings.processes.varying |= 1U << process;
  settings.coefficients[process] = {
      factor == 1 ? formula : combine(Operation::multiply, formula, constant_formula(factor)),
      introduce(*node)};
}

void read_conduction(const Section& conduction, const PackageInput& input,
                     DiffusionSettings& settings) {
  read_coefficient(&conduction.require("conductivity"), kConduction,
                   1 / input.gas_constant.value_or(1), input, settings);
  const Node& along_field = conduction.get("along_field");
  if (read_switch(along_field) && !input.solver.model->magnetic) {
    refuse(along_field, "there is no field. Set physics.equations to mhd.");
  }
  if (const Node* saturation = conduction.find("saturation"))
    settings.saturation = read_positive(*saturation, input.constants);
  if (!settings.processes.has(kConduction)) return;
  settings.processes.along_field = read_switch(along_field);
  settings.processes.saturates = settings.saturation > 0;
}

Process process_of(const Variable& variable, const SolverSettings& solver) {
  if (std::ranges::count(solver.scalars, variable.name) > 0) return kMixing;
  if (variable.key == "velocity") return kViscosity;
  return variable.key == "magnetic" ? kResistivity : kConduction;
}

std::shared_ptr<const PackageSettings> read_diffusion(const PackageInput& input) {
  const Section& physics = input.physics_section;
  auto settings = std::make_shared<DiffusionSettings>();
  read_coefficient(physics.find("viscosity"), kViscosity, 1, input, *settings);
  read_coefficient(physics.find("resistivity"), kResistivity, 1, input, *settings);
  const Node* mixing = physics.find("scalar_diffusivity");
  if (mixing != nullptr && input.solver.scalars.empty())
    refuse(*mixing, "it has no effect without physics.scalars.");
  read_coefficient(mixing, kMixing, 1, input, *settings);
  if (Node* conduction = physics.find("conduction"))
    read_conduction(Section(*conduction), input, *settings);
  if (settings->processes.present == 0) return nullptr;
  for (const Variable& variable : input.solver.variables()) {
    settings->smoothed_by.push_back(process_of(variable, input.solver));
  }
  settings->gamma = GasLaw::of(input.solver).gamma;
  return settings;
}

}  // namespace
}  // namespace dispatch::input

namespace dispatch {

double DiffusionSettings::diffusivity(const FormulaPoint& at, int variable) const {
  const diffusion::Process process = smoothed_by.at(variable);
  const double value = coefficients[process].formula(at);
  return process == diffusion::kConduction ? (gamma - 1) * value / at.state[0] : value;
}

void DiffusionSettings::refuse_coefficient(int process, double time) const {
  throw SharedError(
      Status::bad_input,
      fmt::format("{} is negative or not finite in some cell at t = {:.6g}, but must be 0 or "
                  "more. Guard the formula with `max` or `if`.",
                  coefficients[process].source, time));
}

void DiffusionSettings::report_stiffness(double rate, double time) const {
  std::vector<std::string> sources;
  for (int process = 0; process < diffusion::kProcesses; ++process) {
    if (processes.has(process)) sources.push_back(coefficients[process].source);
  }
  throw SharedError(
      Status::numerical_failure,
      fmt::format("at t = {:.9g}, diffusion has become too stiff to follow: its explicit step "
                  "is {:.3g}. Bound its coefficients with `min`, or the density with "
                  "physics.limits. They are {}.",
                  time, 1 / rate, fmt::join(sources, "; ")));
}

template <>
PackageKind kind_of<DiffusionSettings>() {
  return {"diffusion", input::diffusion_keys(), input::read_diffusion};
}

}  // namespace dispatch
