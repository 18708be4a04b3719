// Runs the ticks of a step: halos, advance, refluxing. It knows the solver only as launches.
#pragma once

#include "scheduler/fofc_rounds.hpp"
#include "scheduler/step_choice.hpp"
#include "scheduler/tick_plans.hpp"

namespace dispatch {

class Stepper {
 public:
  struct Outcome {
    int ticks = 0;  ///< Fewer than planned if the step was cut short.
    bool failed = false;
    bool may_have_floored = false;
    bool cut_short = false;  ///< Whether any substep was.
  };

  /// For steps of up to 2^depth ticks.
  Stepper(Fields& fields, Exchange& exchange, Scheduler& scheduler, Kernels kernels, int depth);

  /// Takes a step with the fields' time bins, and keeps `rates` up to date for each own patch. It
  /// ends early, with all patches at one time, before any would exceed the Courant number `limit`.
  /// If a rate stays infinite it stops at once, and leaves each patch at the end of its substep.
  Outcome step(const StepPlan& plan, double limit, std::span<double> rates);

  // With all patches at one time, and on all ranks at once:

  /// Remakes the plans if the mesh or the time bins have changed. The others call it as needed.
  void refresh() { plans_.refresh(); }
  const PatchList& all_patches();
  /// Brings the ghost patches up to date.
  void share();
  /// Runs a launch that reads halos. Ghost patches must be up to date.
  void run_with_halos(const PatchList& list, const Scheduler::Launch& launch) const;
  /// One tick of all patches, with messages and refluxing, in which `launch` stands for the solver.
  void sweep(double time, const Scheduler::Launch& launch);
  void unify_shared_faces();

 private:
  void reserve(const Mesh& next);
  /// Leaves the outcomes of the border patches on their way.
  void advance(TickPlan& plan, const Scheduler::Launch& launch);
  /// It borrows `launch`.
  Scheduler::Launch after_halos(const Scheduler::Launch& launch) const;
  /// Moves the clock on to `next`. `cut_short` ends the substeps that are in progress.
  void end_tick(const TickPlan& begun, const Tick& next, bool ends_step, bool cut_short);
  /// The tick at which the step must end, at the latest: beyond the plan's if no patch is too fast,
  /// and -1 after a failure. All ranks find the same, while any outcomes arrive.
  int review_rates(int tick, const StepPlan& plan, double limit, std::span<double> rates);

  Fields& fields_;
  Exchange& exchange_;
  Scheduler& scheduler_;
  Kernels kernels_;
  Scheduler::Launch fill_and_advance_;
  Channel &first_wave_, &second_wave_, &outcomes_;
  FofcRounds fofc_;
  TickPlans plans_;
  PatchList all_;
};

}  // namespace dispatch
