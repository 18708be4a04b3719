// What a run will need, found from a run's own set-up: on the real mesh if that is small, and
// otherwise on a coarser copy whose figures are scaled up.
#include <cmath>

#include "patches/mesh/first_mesh.hpp"
#include "src/analysis/analyses.hpp"
#include "src/simulation.hpp"
#include "src/simulation/watch.hpp"

namespace dispatch {
namespace {

constexpr std::int64_t kMostSampledCells = std::int64_t{1} << 22;
/// Beyond this, a rank's share of the root grid is taken for a cube.
constexpr std::int64_t kMostPlannedPatches = std::int64_t{1} << 20;

Problem coarsened(Problem problem) {
  Domain& domain = problem.domain;
  while (domain.root_patches() * domain.cells_per_patch() > kMostSampledCells) {
    // A file's grid and the mesh must stay a power of two apart.
    const auto is_odd = [&](std::int64_t cells) { return cells / domain.patch % 2 == 1; };
    if (problem.initial_file && std::ranges::any_of(domain.cells, is_odd)) break;
    for (int axis = 0; axis < domain.dimensions; ++axis) {
      domain.cells[axis] = (domain.patches_along(axis, 0) + 1) / 2 * domain.patch;
    }
  }
  return problem;
}

/// The most ghost patches of the first, the middle and the last rank.
std::int64_t planned_ghosts(const std::function<Mesh(const Share&)>& mesh_of, int ranks) {
  std::int64_t most = 0;
  for (const int rank : {0, ranks / 2, ranks - 1}) {
    const Mesh mesh = mesh_of({rank, ranks});
    most = std::max<std::int64_t>(most, mesh.count() - mesh.own_count());
  }
  return most;
}

std::int64_t ghosts_of_cube(std::int64_t patches, int dimensions) {
  const double edge = std::pow(static_cast<double>(patches), 1.0 / dimensions);
  return std::llround(std::pow(edge + 2, dimensions)) - patches;
}

/// Start states and outcomes, each in and out, with about one face for each ghost patch.
std::size_t message_bytes(const Storage& storage, std::int64_t ghosts) {
  const int face =
      segment_values(storage.layout, kSelf + 1, (storage.multirate ? 2 : 1) * storage.layout.halo);
  return storage.layout.bytes(4 * ghosts * face);
}

}  // namespace

Forecast forecast(const Problem& problem, int ranks, bool on_gpu) {
  const Problem sampled = coarsened(problem);
  Device device(DeviceChoice::cpu);
  Simulation sample(sampled, device);
  sample.start();
  const Engine engine(problem, device);
  const Domain& domain = problem.domain;

  Forecast result;
  const double scale = static_cast<double>(domain.root_patches()) /
                       static_cast<double>(sampled.domain.root_patches());
  std::int64_t leaves = 0;
  for (const std::int64_t count : sample.patches_per_level()) {
    result.patches_per_level.push_back(std::llround(scale * static_cast<double>(count)));
    leaves += result.patches_per_level.back();
  }
  result.most_patches_per_rank = (leaves + ranks - 1) / ranks;
  result.state_bytes = sample.state_bytes();
  const double finer = std::pow(scale, 1.0 / domain.dimensions);
  const double stable = problem.cfl / std::ranges::max(sample.rates());
  result.first_dt =
      std::min(sample.next_tick(), stable / std::pow(finer, engine.solver->rate_order()));
  if (scale == 1)
    sample.watch().inspect_regions();  // A coarser mesh may miss what the real one finds.
  sample.watch().inspect_walls();
  sample.watch().preview_packages();

  std::int64_t ghosts = 0;
  if (ranks > 1 && scale == 1) {
    const std::vector<PatchKey> keys = sample.catalogue().keys;
    ghosts = planned_ghosts(
        [&](const Share& share) { return share_of_leaves(domain, keys, share); }, ranks);
  } else if (ranks > 1 && leaves == domain.root_patches() &&
             result.most_patches_per_rank <= kMostPlannedPatches) {
    ghosts =
        planned_ghosts([&](const Share& share) { return share_of_roots(domain, share); }, ranks);
  } else if (ranks > 1) {
    ghosts = ghosts_of_cube(result.most_patches_per_rank, domain.dimensions);
  }
  const Storage storage = storage_for(problem, engine.declared, on_gpu);
  result.memory_per_rank =
      static_cast<std::size_t>(storage.bytes_needed(result.most_patches_per_rank, ghosts)) +
      message_bytes(storage, ghosts) +
      Readout::bytes_needed(problem, storage.layout, result.most_patches_per_rank, on_gpu) +
      Analyses::device_bytes(problem, on_gpu);
  for (const auto& package : engine.packages) {
    result.memory_per_rank += result.most_patches_per_rank * package->further_patch_bytes();
  }
  return result;
}

}  // namespace dispatch
