// dispatch run: starts or resumes a problem, and takes it to its end or to a checkpoint.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "patches/platform/error.hpp"
#include "src/run/placement.hpp"

namespace dispatch {

struct RunOptions {
  std::vector<std::string> arguments;  ///< The whole command line, the program's name first.
  std::string problem_file;
  std::vector<std::string> overrides;
  std::optional<std::string> directory;
  bool overwrite = false;
  std::optional<std::string> restart;  ///< "auto" or a file.
  DeviceChoice device = DeviceChoice::automatic;
  std::optional<double> wall_seconds;
  GpuAwareMpi gpu_aware_mpi = GpuAwareMpi::automatic;
  std::optional<std::uint64_t> memory_limit;
};

/// Returns finished or resumable, and throws for the rest.
Status run_command(const RunOptions& options);

}  // namespace dispatch
