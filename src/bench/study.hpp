// The studies, and what they share. Each prints a table, and writes <name>.csv and <name>.png.
#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "patches/platform/device.hpp"

namespace dispatch::bench {

constexpr int kPatch = 16;  ///< Cells along a patch, unless a study varies it.

/// What the user has asked for. A study fills in the rest.
struct Choices {
  std::optional<int> cells;  ///< Along an edge of the mesh.
  std::optional<std::string> equations, precision;
  std::vector<std::string> rows;  ///< Of the physics study. If empty, all.
  double gigabytes_per_second = 25, delay_microseconds = 5;  ///< Of the loopback's network.
  std::filesystem::path directory = "out/bench";
};

/// A way for messages to reach MPI.
struct MessagePath {
  std::string name;
  bool direct = false;
};

struct Context : Choices {
  Device& device;
  bool direct_mpi = false;
  double copy_bandwidth = 0;  ///< Bytes read and written per second, on all ranks together.
  std::string machine = {};   ///< One line, for the plots.

  int cells_or(int on_gpu, int on_cpu) const {
    return cells.value_or(device.is_gpu() ? on_gpu : on_cpu);
  }
  /// Those that this machine offers.
  std::vector<MessagePath> message_paths() const {
    std::vector<MessagePath> paths{{device.is_gpu() ? "staged" : "host", false}};
    if (direct_mpi) paths.push_back({"direct", true});
    return paths;
  }
  /// How much of the copy bandwidth it takes to move `bytes` in `seconds`.
  double bandwidth_percent(double bytes, double seconds) const {
    return 100 * bytes / seconds / copy_bandwidth;
  }
};

/// The mesh width nearest to `cells` that whole patches divide.
inline int nearest_multiple(int cells, int patch) {
  return std::max(1, (cells + patch / 2) / patch) * patch;
}

// These need a single rank.
void launch_study(const Context& context);
void sweep_study(const Context& context);
void latency_study(const Context& context);
void transfer_study(const Context& context);
void crossover_study(const Context& context);

// These are collective.
void halo_study(const Context& context);
void speed_study(const Context& context);
void physics_study(const Context& context);

/// Throws bad_input unless the physics study has each of them.
void require_physics_rows(const std::vector<std::string>& rows);

}  // namespace dispatch::bench
