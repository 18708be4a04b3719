#include "patches/platform/host_memory.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "tests/unit/fake_fields.hpp"

namespace dispatch {
namespace {

void put_file(const std::filesystem::path& path, const char* text) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path) << text;
}

TEST(HostMemory, TheLeastLimitOfTheGroupsAroundAProcessCounts) {
  const ScratchFolder root;
  const std::filesystem::path groups = root / "sys/fs/cgroup";
  EXPECT_EQ(cgroup_memory_limit(root.path()), SIZE_MAX);

  put_file(root / "proc/self/cgroup", "0::/slurm/job_7/step_0/task_1\n");
  put_file(groups / "memory.max", "9000\n");
  EXPECT_EQ(cgroup_memory_limit(root.path()), 9000);
  put_file(groups / "slurm/job_7/memory.max", "5000\n");
  put_file(groups / "slurm/job_7/step_0/memory.max", "6000\n");
  put_file(groups / "slurm/job_7/step_0/task_1/memory.max", "max\n");
  put_file(groups / "slurm/job_8/memory.max", "10\n");
  EXPECT_EQ(cgroup_memory_limit(root.path()), 5000);

  put_file(root / "proc/self/cgroup", "5:cpuset:/other\n4:memory:/slurm/uid_0/job_7\n0::/\n");
  put_file(groups / "memory/slurm/uid_0/job_7/memory.limit_in_bytes", "4000\n");
  EXPECT_EQ(cgroup_memory_limit(root.path()), 4000);
}

}  // namespace
}  // namespace dispatch
