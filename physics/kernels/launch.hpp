// Include it from .cu files only.
#pragma once

#include "patches/platform/launch.hpp"
#include "physics/solver.hpp"

namespace dispatch {

/// Gives each patch of a job to a team of `Kernel{table, bunch, arguments...}`.
template <class Kernel, class... Arguments>
void launch(const Job& job, const Arguments&... arguments) {
  launch(job.stream, job.bunch.count, Kernel{job.table, job.bunch, arguments...});
}

}  // namespace dispatch
