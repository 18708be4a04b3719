// Where each rank computes: its cores, its GPU, and the path that its messages take.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "patches/platform/device.hpp"

namespace dispatch {

enum class GpuAwareMpi { automatic, on, off };

/// The cores that a rank may run on.
struct CoreSet {
  std::string host;
  std::vector<int> cores;  ///< Ascending.
};

/// How many of `all` have a core in common with `own`, which is one of them.
int ranks_sharing_cores(const CoreSet& own, std::span<const CoreSet> all);

class Placement {
 public:
  /// Also sets the number of OpenMP threads, unless the user has. Collective.
  Placement(DeviceChoice choice, GpuAwareMpi gpu_aware_mpi);

  Device& device() { return *device_; }
  const Device& device() const { return *device_; }
  /// Whether GPU pointers go straight to MPI. The same on all ranks.
  bool direct_mpi() const { return direct_mpi_; }
  /// The host's loops are short then, and a single thread that waits for a busy core stalls them
  /// all.
  void use_few_threads_beside_a_gpu();
  int threads() const { return threads_; }
  /// Says what was chosen, and warns of ranks that share a GPU. Collective.
  void log() const;

 private:
  void log_gpu_map() const;

  int threads_;
  std::optional<Device> device_;
  bool direct_mpi_ = false;
};

}  // namespace dispatch
