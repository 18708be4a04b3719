#pragma once

#include <cstddef>
#include <filesystem>

namespace dispatch {

/// The least limit on memory of this process's control groups and of those that hold them, as Slurm
/// and containers set it. `root` stands for `/`.
std::size_t cgroup_memory_limit(const std::filesystem::path& root);

/// The memory that the ranks of this node may take together.
std::size_t host_memory();

}  // namespace dispatch
