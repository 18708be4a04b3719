#pragma once

#include "physics/package.hpp"
#include "scheduler/kernels.hpp"

namespace dispatch {

/// The order in which the solver and the packages act. The Stepper says on which patches, and when.
class Stages {
 public:
  using Packages = std::vector<std::unique_ptr<Package>>;

  Stages(const Solver& solver, const Packages& packages, const Fields& fields)
      : solver_(solver), packages_(packages), fields_(fields) {}

  /// Those of a tick. They borrow this object.
  Kernels kernels(const std::function<WholeMesh()>& whole_mesh = {});

  /// Of the sources in the last substep. Only after a step.
  Effect effect_of_sources() const { return effect_of_sources_; }
  // These are collective. `note` is told of each package's effect, before the next one acts.
  using Note = std::function<void(Effect)>;
  void begin_step(const WholeMesh& mesh, double time, double dt) const;
  void end_step(const WholeMesh& mesh, double time, double dt, const Note& note) const;
  void settle(const WholeMesh& mesh, Occasion occasion) const;
  void apply_events(const WholeMesh& mesh, double time, const Note& note) const;

  /// Writes the table's rates.
  void measure(const Job& job, Moment moment) const;
  void refine(const Job& job, std::byte* const* child_slots) const;
  void merge(const Job& job, std::span<const Merger> children) const;
  void change_level(const Job& job, int direction) const;
  /// For the patches that are new. Writes their rates.
  void end_regrid(const Job& job) const;

 private:
  void between_ticks(const WholeMesh& mesh, int ticks) const;
  void fill_halos(const Job& job) const;
  void advance(const Job& job) const;
  void mark_failures(const Job& job, int round) const { solver_.mark_failures(job, round); }
  void correct_fluxes(const Job& job, int round) const;
  void apply_floors(const Job& job) const;
  void cut_short(const Job& job) const;
  void reflux(const Job& job, Coverage coverage) const;
  void end_substep(const Job& job, bool ends_step);

  template <class Hook, class... Arguments>
  void each_package(Hook hook, const Arguments&... arguments) const {
    for (const auto& package : packages_) (*package.*hook)(arguments...);
  }
  template <class Hook, class... Arguments>
  Effect last_effect(Hook hook, const Arguments&... arguments) const {
    Effect last = Effect::none;
    for (const auto& package : packages_) {
      const Effect effect = (*package.*hook)(arguments...);
      // Rates that are measured in part only complete what is known of the others.
      const bool is_partial =
          effect == Effect::none || effect == Effect::changed_and_measured_in_part;
      if (!is_partial || last == Effect::none) last = effect;
    }
    return last;
  }

  const Solver& solver_;
  const Packages& packages_;
  const Fields& fields_;
  Effect effect_of_sources_ = Effect::none;
};

}  // namespace dispatch
