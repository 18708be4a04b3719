// What the program learns from `mpirun` or `srun` before MPI runs.
#pragma once

#include "patches/platform/device.hpp"

namespace dispatch {

struct RankNeeds {
  bool shares_work = false;  ///< Whether copies that MPI does not connect would be a mistake.
  bool sends_to_itself = false;
  DeviceChoice device = DeviceChoice::cpu;
};

/// Starts MPI if a launcher has started this process, or if it sends to itself. Throws bad_input
/// if Slurm has started tasks that MPI does not connect.
void start_ranks(const RankNeeds& needs);

}  // namespace dispatch
