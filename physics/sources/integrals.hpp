// Integrals over the patches of a bunch, which are added to a sum on the device.
#pragma once

#include "physics/solver.hpp"

namespace dispatch {

/// Of a stored variable at cell centres.
void integrate_variable(const Job& job, int variable, ExactSum* integral);
/// Of what Solver::evaluate has written for the same bunch.
void integrate_values(const Job& job, const double* values, ExactSum* integral);

}  // namespace dispatch
