#pragma once

#include "physics/job.hpp"
#include "physics/numerics/coupled_fields.hpp"

namespace dispatch {

/// One substep of every scalar on the CPU. Needs halos, and the mass fluxes of the same substep.
void sweep_scalars(const Job& job, const CoupledFields& fields, double steepness);

}  // namespace dispatch
