// Integrals over each patch of a bunch. Results go to the patch's entry of a device array.
#pragma once

#include "physics/solver.hpp"

namespace dispatch {

/// Of a stored variable at cell centres.
void integrate_variable(const Job& job, int variable, double* integrals);
/// Of what Solver::evaluate has written for the same bunch.
void integrate_values(const Job& job, const double* values, double* integrals);

}  // namespace dispatch
