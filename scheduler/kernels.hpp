#pragma once

#include "scheduler/scheduler.hpp"

namespace dispatch {

/// The launches that a step is made of. src/simulation/stages.cpp says what each does.
struct Kernels {
  template <class... Arguments>
  using LaunchWith = std::function<void(const Stream&, const Bunch&, Arguments...)>;

  Scheduler::Launch fill_halos, advance;
  Scheduler::Launch apply_floors;
  LaunchWith<int> mark_failures, correct_fluxes;
  Scheduler::Launch cut_short;
  LaunchWith<Coverage> reflux;
  LaunchWith<bool> end_substep;                  ///< With whether the step ends too.
  std::function<void(int ticks)> between_ticks;  ///< Collective, with the ticks of the step so far.
};

}  // namespace dispatch
