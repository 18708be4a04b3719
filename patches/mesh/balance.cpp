#include "patches/mesh/balance.hpp"

#include <atomic>

#include "patches/mesh/settle.hpp"

namespace dispatch {
namespace {

void raise_atomically(std::int8_t& value, int least) {
  const std::atomic_ref<std::int8_t> shared(value);
  std::int8_t seen = shared.load();
  while (seen < least && !shared.compare_exchange_weak(seen, static_cast<std::int8_t>(least))) {
  }
}

}  // namespace

std::vector<std::int8_t> wanted_levels(const Mesh& mesh, std::vector<Flags>& flags) {
  mesh.share(flags);
  const int dimensions = mesh.domain().dimensions;
  std::array<std::uint64_t, kDirections> octants_towards{};
  for (int octant = 0; octant < octant_count(dimensions); ++octant) {
    octants_towards[direction_of_octant(dimensions, octant)] |= std::uint64_t{1} << octant;
  }
  std::vector<std::int8_t> targets(mesh.count());
  for (int patch = 0; patch < mesh.count(); ++patch) {
    targets[patch] = static_cast<std::int8_t>(std::max(mesh.level(patch) - 1, 0));
  }
#pragma omp parallel for schedule(static, 64) if (mesh.count() > kPatchesWorthThreads)
  for (int patch = 0; patch < mesh.count(); ++patch) {
    for (unsigned asked = flags[patch].finer | flags[patch].as_fine; asked != 0;
         asked &= asked - 1) {
      const int direction = lowest_bit(asked);
      const int level = mesh.level(patch) + static_cast<int>(flags[patch].finer >> direction & 1);
      mesh.for_neighbours(patch, octants_towards[direction], [&](int other) {
        raise_atomically(targets[other], std::min(level, mesh.level(other) + 1));
      });
      if (direction == kSelf) raise_atomically(targets[patch], level);
    }
  }
  targets.resize(mesh.own_count());
  return targets;
}

void balance(const Mesh& mesh, std::vector<std::int8_t>& targets,
             const std::function<void(Poll)>& take) {
  const auto least = [&](int patch, int other) {
    // Every child touches its siblings, or their descendants.
    const int level = mesh.level(patch);
    const bool keeps_family = targets[patch] < level && targets[other] == level &&
                              descends_from(mesh.key(other), parent_of(mesh.key(patch)));
    return keeps_family ? level : targets[other] - 1;
  };
  raise_until_met(mesh, targets, least, take);
}

}  // namespace dispatch
