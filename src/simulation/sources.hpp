#pragma once

#include "io/field_source.hpp"
#include "src/simulation/device_sums.hpp"
#include "src/simulation/engine.hpp"

namespace dispatch {

class Driver;

/// What changes the gas between the solver's substeps and steps.
class Sources {
 public:
  /// Appends to the engine's source terms those that the problem asks for.
  Sources(const Problem& problem, Engine& engine);
  ~Sources();

  /// Collective. For the step after `clock`'s.
  double longest_step(const Clock& clock);
  /// The rms speed to which driving can have brought gas from rest.
  double driven_speed(double time) const;
  /// The cooling and heating that rounding has dropped, since the set-up.
  double lost_cooling() const { return lost_cooling_; }

  /// Collective, with all patches at `clock`'s time. Returns whether it has changed the state.
  bool after_step(const Clock& clock);

  /// For the history: the energy that each source has added so far.
  std::vector<HistoryColumn> budget() const;

  /// What a checkpoint must hold. Empty without sources.
  std::vector<double> memory() const;
  void resume(std::span<const double> memory);

 private:
  std::optional<DeviceSums> cooled_;  ///< In the step under way.
  std::unique_ptr<Driver> driver_;
  double cooling_energy_ = 0, driving_energy_ = 0, lost_cooling_ = 0;
};

}  // namespace dispatch
