// A run whose step has shrunk by orders of magnitude would only burn its allocation.
#pragma once

#include "src/simulation/readout.hpp"

namespace dispatch {

/// A numerical failure that leaves the state whole, so that it can be saved.
class StepCollapse : public SharedError {
 public:
  explicit StepCollapse(const std::string& message)
      : SharedError(Status::numerical_failure, message) {}
};

/// Collective. Throws StepCollapse, with the cell and the process responsible, if the stable step
/// `dt` is far shorter than the mean of the steps so far, and refinement is not the cause.
void check_step(const Problem& problem, const Clock& clock, double dt, Engine& engine,
                Readout& readout);

}  // namespace dispatch
