// dispatch bench: measures, with the real kernels and scheduler, how best to feed this machine.
#pragma once

#include "patches/platform/error.hpp"
#include "src/bench/study.hpp"
#include "src/run/placement.hpp"

namespace dispatch {

struct BenchOptions {
  std::optional<std::string> study;  ///< Without one, all but `speed` and `physics`.
  bench::Choices choices;
  DeviceChoice device = DeviceChoice::automatic;
  GpuAwareMpi gpu_aware_mpi = GpuAwareMpi::automatic;
};

/// Such as "halo, launch, ...".
std::string study_names();

/// Collective. Returns finished, and throws for the rest.
Status bench_command(const BenchOptions& options);

}  // namespace dispatch
