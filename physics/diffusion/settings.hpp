// What the problem file says about diffusion, in the run's units.
#pragma once

#include "physics/diffusion/processes.hpp"
#include "physics/package_settings.hpp"

namespace dispatch {

struct DiffusionSettings final : PackageSettings {
  diffusion::Processes processes;
  std::array<CitedFormula, diffusion::kProcesses> coefficients;  ///< Of the state.
  double saturation = 0;
  /// For each primitive variable, the process that would smooth it.
  std::vector<diffusion::Process> smoothed_by;
  double gamma = 1;

  std::string name() const override { return "diffusion"; }
  std::unique_ptr<Package> make(const PackageSetup& setup) const override;
  std::vector<CitedFormula> formulas() const override {
    return {coefficients.begin(), coefficients.end()};
  }
  double diffusivity(const FormulaPoint& at, int variable) const override;

  // These throw on every rank.
  [[noreturn]] void refuse_coefficient(int process, double time) const;
  [[noreturn]] void report_stiffness(double rate, double time) const;
};

}  // namespace dispatch
