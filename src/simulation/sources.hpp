#pragma once

#include "io/field_source.hpp"
#include "src/simulation/engine.hpp"

namespace dispatch {

/// What changes the gas between the solver's substeps and steps.
class Sources {
 public:
  /// Appends to the engine's source terms those that the problem asks for.
  Sources(const Problem& /*problem*/, Engine& /*engine*/) {}

  /// Collective, with all patches at `clock`'s time. Returns whether it has changed the state.
  bool after_step(const Clock& /*clock*/) { return false; }

  /// For the history: the energy that each source has added so far.
  std::vector<HistoryColumn> budget() const { return {}; }

  /// What a checkpoint must hold. Empty at the start of a run.
  std::vector<double> memory() const { return {}; }
  void resume(std::span<const double> /*memory*/) {}
};

}  // namespace dispatch
