#include "patches/platform/host_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>

namespace dispatch {

std::size_t cgroup_memory_limit(const std::filesystem::path& root) {
  std::size_t least = std::numeric_limits<std::size_t>::max();
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    const bool version_2 = controllers.empty();
    if (!version_2 && controllers != "memory") continue;
    std::filesystem::path folder = root / "sys/fs/cgroup" / controllers;
    for (const std::filesystem::path& part : std::filesystem::path(group)) {
      folder /= part.relative_path();
      std::size_t limit = 0;
      if (std::ifstream(folder / (version_2 ? "memory.max" : "memory.limit_in_bytes")) >> limit) {
        least = std::min(least, limit);
      }
    }
  }
  return least;
}

std::size_t host_memory() {
  static const std::size_t bytes =
      std::min(static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE),
               cgroup_memory_limit("/"));
  return bytes;
}

}  // namespace dispatch
