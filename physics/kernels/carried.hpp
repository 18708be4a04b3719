// Halos and prolongation for the evolved fields that packages have declared. They are the same for
// all equations.
#pragma once

#include "physics/job.hpp"

namespace dispatch {

void fill_carried_halos(const Job& job);
void refine_carried(const Job& job, std::byte* const* child_slots);

}  // namespace dispatch
