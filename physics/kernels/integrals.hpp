#pragma once

#include "physics/job.hpp"

namespace dispatch {

/// Adds to a sum on the device the integral of a stored variable at cell centres.
void integrate_variable(const Job& job, int variable, ExactSum* integral);

}  // namespace dispatch
