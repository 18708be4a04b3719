// Runs the ticks of a step: halos, advance, refluxing. It knows the solver only as launches.
#pragma once

#include "scheduler/fofc_rounds.hpp"
#include "scheduler/step_choice.hpp"

namespace dispatch {

class Stepper {
 public:
  struct Outcome {
    int ticks = 0;  ///< Fewer than planned if the step was cut short.
    bool failed = false;
    bool may_have_floored = false;
    bool cut_short = false;  ///< Whether any substep was.
  };

  Stepper(Fields& fields, Exchange& exchange, Scheduler& scheduler, Kernels kernels);

  /// Takes a step with the fields' time bins, and keeps `rates` up to date for each own patch. It
  /// ends early, with all patches at one time, before any would exceed the Courant number `limit`.
  /// If a rate stays infinite it stops at once, and leaves each patch at the end of its substep.
  Outcome step(const StepPlan& plan, double limit, std::span<double> rates);

  // With all patches at one time, and collective:

  /// Remakes the plans if the mesh or the time bins have changed. The others call it as needed.
  void refresh();
  const PatchList& all_patches();
  /// Brings the ghost patches up to date.
  void share();
  /// Runs a launch that reads halos. Ghost patches must be up to date.
  void run_with_halos(const PatchList& list, const Scheduler::Launch& launch) const;
  void unify_shared_faces();

 private:
  /// What happens at a tick that is a multiple of 2^n, and of no higher power of two.
  struct TickPlan {
    explicit TickPlan(Device& device);
    PatchList interior, border;  ///< Due, without and with neighbours on other ranks.
    PatchList collecting;        ///< Patches with a face whose owner is due.
    PatchList refluxing;         ///< Patches to reflux at this tick.
    LoadedRoute start_states, outcomes;
  };

  void plan_tick(int longest_bin, std::span<const std::int8_t> face_owner_bins);
  int longest_due_bin(unsigned tick) const;
  TickPlan& plan_for(unsigned tick) { return plans_[longest_due_bin(tick)]; }
  void advance(TickPlan& plan);
  /// Moves the clock on to `next`. `cut_short` ends the substeps that are in progress.
  void end_tick(const TickPlan& begun, const Tick& next, bool ends_step, bool cut_short);
  /// The tick at which the step must end, at the latest: beyond the plan's if no patch is too fast,
  /// and -1 after a failure.
  int review_rates(int tick, const StepPlan& plan, double limit, std::span<double> rates);

  Fields& fields_;
  Exchange& exchange_;
  Scheduler& scheduler_;
  Kernels kernels_;
  Scheduler::Launch fill_and_advance_;
  std::int64_t planned_version_ = -1, listed_version_ = -1;
  int longest_bin_ = 0, least_bin_at_walls_ = 0;
  FofcRounds fofc_;
  PatchList all_;
  std::vector<TickPlan> plans_;
};

}  // namespace dispatch
