#include "src/run/placement.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iterator>
#include <map>
#include <sstream>

#include "io/log.hpp"
#include "patches/platform/gpu_aware_mpi.hpp"
#include "patches/platform/ranks.hpp"

namespace dispatch {
namespace {

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::vector<int> own_cores() {
  cpu_set_t mask{};
  sched_getaffinity(0, sizeof(mask), &mask);
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &mask)) cores.push_back(core);
  }
  return cores;
}

std::vector<CoreSet> cores_of_all_ranks() {
  std::vector<CoreSet> all;
  for (const std::string& text :
       ranks::gather(fmt::format("{}\n{}", host_name(), fmt::join(own_cores(), " ")))) {
    std::istringstream words(text);
    CoreSet& set = all.emplace_back();
    std::getline(words, set.host);
    set.cores.assign(std::istream_iterator<int>(words), {});
  }
  return all;
}

/// A launcher may bind each rank to its own cores, several to one socket, or none at all.
int choose_threads() {
  const std::vector<CoreSet> all = cores_of_all_ranks();
  if (std::getenv("OMP_NUM_THREADS") == nullptr) {
    const int sharing = std::max(ranks_sharing_cores(all[ranks::self()], all), 1);
    omp_set_num_threads(std::max(omp_get_num_procs() / sharing, 1));
  }
  return omp_get_max_threads();
}

bool on_all_ranks(bool holds) { return ranks::reduced(holds ? 1 : 0, ranks::Reduction::min) == 1; }

bool choose_direct_mpi(GpuAwareMpi choice, const Device& device) {
  const bool on_gpus = on_all_ranks(device.is_gpu());
  if (choice == GpuAwareMpi::off || (choice == GpuAwareMpi::automatic && !on_gpus)) return false;
  const bool forced = choice == GpuAwareMpi::on;
  const bool aware = on_all_ranks(mpi_takes_gpu_pointers().value_or(forced));
  if (forced && !aware) {
    throw SharedError(
        Status::bad_input,
        "--gpu-aware-mpi on, but no CUDA-aware MPI is running. Launch with one and "
        "turn its support on, or use auto or off to stage messages through the host.");
  }
  return on_gpus && aware;
}

}  // namespace

int ranks_sharing_cores(const CoreSet& own, std::span<const CoreSet> all) {
  const auto is_own = [&](int core) { return std::ranges::binary_search(own.cores, core); };
  return static_cast<int>(std::ranges::count_if(all, [&](const CoreSet& other) {
    return other.host == own.host && std::ranges::any_of(other.cores, is_own);
  }));
}

Placement::Placement(DeviceChoice choice, GpuAwareMpi gpu_aware_mpi) : threads_(choose_threads()) {
  ranks::together([&] { device_.emplace(choice, ranks::self_on_node()); });
  direct_mpi_ = choose_direct_mpi(gpu_aware_mpi, *device_);
}

void Placement::use_few_threads_beside_a_gpu() {
  if (!device_->is_gpu() || std::getenv("OMP_NUM_THREADS") != nullptr) return;
  constexpr int kMost = 8;
  threads_ = std::clamp(threads_ / 2, 1, kMost);
  omp_set_num_threads(threads_);
}

void Placement::log() const {
  log::line(fmt::format("device: {} ({}); ranks: {}; threads per rank: {}",
                        device_->is_gpu() ? "gpu" : "cpu", device_->name(), ranks::count(),
                        threads_));
  if (!device_->why_no_gpu().empty()) log::line("no GPU is used: " + device_->why_no_gpu());
  if (ranks::count() == 1) return;
  if (on_all_ranks(!device_->is_gpu())) return log::line("MPI transfers: host memory");
  log_gpu_map();
  log::line(direct_mpi_ ? "MPI transfers: direct from GPU memory (CUDA-aware MPI)"
                        : "MPI transfers: staged through pinned host memory");
}

void Placement::log_gpu_map() const {
  constexpr std::string_view kNoGpu = "no GPU";
  const std::vector<std::string> places = ranks::gather(
      fmt::format("{} on {}", device_->is_gpu() ? "GPU " + device_->address() : std::string(kNoGpu),
                  host_name()));
  std::map<std::string, std::vector<int>> users;
  for (int rank = 0; rank < ranks::count(); ++rank) {
    log::line(fmt::format("rank {}: {}", rank, places[rank]));
    users[places[rank]].push_back(rank);
  }
  for (const auto& [place, sharing] : users) {
    if (place.starts_with(kNoGpu)) {
      log::warning(fmt::format("there is {}, so its ranks will hold up the others", place));
    } else if (sharing.size() > 1) {
      log::warning(fmt::format("ranks {} share {}; one rank for each GPU is faster",
                               fmt::join(sharing, ", "), place));
    }
  }
}

}  // namespace dispatch
