// Optically thin cooling and heating of an ideal gas.
#pragma once

#include "physics/cooling/settings.hpp"
#include "physics/solver.hpp"

namespace dispatch {

/// Exactly the energy that the term has given to the gas, and the size of the changes that were too
/// small to alter a cell's stored energy.
enum CoolingSum { kEnergyAdded, kEnergyLostToRounding, kCoolingSums };

/// The term adds to `kCoolingSums` sums on the device.
std::unique_ptr<SourceTerm> make_cooling(const CoolingSettings& cooling, const SolverSetup& setup,
                                         ExactSum* sums);

}  // namespace dispatch
