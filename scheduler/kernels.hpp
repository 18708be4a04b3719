#pragma once

#include "scheduler/scheduler.hpp"

namespace dispatch {

/// The launches that a step is made of. physics/solver.hpp says what each does.
struct Kernels {
  template <class... Arguments>
  using LaunchWith = std::function<void(const Stream&, const Bunch&, Arguments...)>;

  Scheduler::Launch fill_halos, advance;
  LaunchWith<Moment> measure;
  LaunchWith<Moment, Coverage> apply_floors;
  LaunchWith<int> mark_failures, redo;
  Scheduler::Launch add_sources;
  /// For whatever must follow the mass that these corrections move.
  Scheduler::Launch before_cutting_short, before_settling;
};

}  // namespace dispatch
