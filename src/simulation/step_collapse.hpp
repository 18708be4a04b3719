// A run whose step has shrunk by orders of magnitude would only burn its allocation.
#pragma once

#include "src/simulation/readout.hpp"

namespace dispatch {

/// Collective. Throws SavableFailure, with the cell and the process responsible, if the stable step
/// is far shorter than the mean of the steps so far, or than `clock.explained_rate` allows for.
/// Refinement does not count, nor does a rate up to `sudden_rate`. `floor_energy` is what floors
/// have added.
void check_step(const Problem& problem, const Clock& clock, const Fastest& fastest,
                double sudden_rate, double floor_energy, Engine& engine, Readout& readout);

}  // namespace dispatch
