// The launches for passive scalars, which are the same for every gas. They mirror Solver's.
#pragma once

#include "physics/solver.hpp"

namespace dispatch {

void fill_scalar_halos(const Job& job);
/// Needs halos. Must come before the scalars are advected, or their fluxes redone.
void balance_fractions(const Job& job, double steepness);
/// Needs halos, and the mass fluxes of the same substep.
void advect_scalars(const Job& job, double steepness);
void refine_scalars(const Job& job, std::byte* const* child_slots);

}  // namespace dispatch
