#pragma once

#include "io/problem.hpp"
#include "physics/kernels/formula_loader.hpp"
#include "scheduler/stepper.hpp"
#include "src/simulation/stages.hpp"

namespace dispatch {

/// What a problem needs to keep on the device for each patch.
Storage storage_for(const Problem& problem, const FieldList& declared, bool on_gpu);

/// A problem's packages, solver, fields and scheduler, wired together. It has no mesh until one is
/// laid out.
struct Engine {
  Engine(const Problem& problem, Device& device, const Transport& transport = {});

  /// A launch on the main stream.
  Job job(const Bunch& bunch) const { return {fields.stream(), fields.table(), bunch}; }
  Job job_for_all() { return job(stepper.all_patches().whole()); }
  WholeMesh whole_mesh();
  /// Collective. Has the packages take in a change of the gas or the mesh.
  void settle(Occasion occasion) { stages.settle(whole_mesh(), occasion); }
  /// Each of the problem's packages, with its settings.
  std::vector<std::pair<const PackageSettings*, Package*>> packages_of(
      const Problem& problem) const;

  /// Collective. Waits for the kernels that are being compiled, and warns if they cannot be.
  void finish_compiling();
  /// Tells kernels the time, between steps.
  void set_time(double time) { fields.set_tick({fields.tick(), 0, time}); }

  /// Collective. Evaluates the initial formulas on the whole mesh.
  void initialise();
  /// Collective. Before it is evaluated between steps: a derivative reads ghost patches.
  void prepare_for(const Formula& formula) { prepare_for(std::span(&formula, 1)); }
  /// The same, once for all the formulas that `formula_of` gives.
  template <class Entries, class FormulaOf = std::identity>
  void prepare_for(const Entries& entries, FormulaOf formula_of = {}) {
    const auto uses_derivatives = [](const Formula& one) { return one.uses_derivatives(); };
    if (std::ranges::any_of(entries, uses_derivatives, formula_of)) stepper.share();
  }
  /// Evaluates a formula in each cell of some patches, on the device.
  void evaluate(const Formula& formula, const Bunch& bunch, double* values);
  /// Finds `rates` from the current state.
  void measure_rates();
  /// After a package has had that effect at `time`: takes any rates that it has measured.
  void note(Effect effect, double time);
  /// Measures them if an effect has left that to do.
  void refresh_rates();
  /// What the launches so far have left in the table's rates, for each own patch.
  std::vector<double> written_rates() const;
  /// Collective. The largest of all ranks' rates.
  double fastest_rate() const;
  /// The largest of a rate for each own patch, as they would be without refinement.
  double largest_on_root_grid(std::span<const double> own) const;

  RuntimeCompiler compiler;
  FieldList declared;
  SolverRequests requests;
  /// The source terms of an outside project, then one for each of the problem's packages.
  Stages::Packages packages;
  std::unique_ptr<Solver> solver;
  Fields fields;
  Stages stages;
  Exchange exchange;
  Channel& channel_of_packages;
  Scheduler scheduler;
  Stepper stepper;
  std::vector<double> rates;  ///< The Courant number per unit time of each own patch.

 private:
  FormulaLoader loader_{fields.device()};
  std::vector<std::pair<Formula, LoadedFormula>> loaded_;
  bool rates_are_stale_ = false;
};

}  // namespace dispatch
