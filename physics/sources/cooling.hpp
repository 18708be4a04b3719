// Optically thin cooling and heating of an ideal gas.
#pragma once

#include "physics/solver.hpp"
#include "physics/sources/settings.hpp"

namespace dispatch {

/// The term adds to `added`, on the device, exactly the energy that it gives to the gas.
std::unique_ptr<SourceTerm> make_cooling(const CoolingSettings& cooling, const SolverSetup& setup,
                                         ExactSum* added);

}  // namespace dispatch
