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

/// Whether `other` lies in the parent of a patch, and will be too fine for that to become a leaf.
bool keeps_family(const Mesh& mesh, std::span<const std::int8_t> targets, int patch, int other) {
  return targets[other] >= mesh.level(patch) &&
         descends_from(mesh.key(other), parent_of(mesh.key(patch)));
}

/// Holds back the own patches that would merge although one next to them on the curve is a sibling
/// that would not. That is nearly all that balancing would raise, at a fraction of its cost.
void hold_back_families(const Mesh& mesh, std::span<std::int8_t> targets) {
  const auto follow = [&](int patch, int other) {
    const int level = mesh.level(patch);
    if (targets[patch] < level && keeps_family(mesh, targets, patch, other)) {
      targets[patch] = static_cast<std::int8_t>(level);
    }
  };
  for (int patch = 1; patch < mesh.own_count(); ++patch) follow(patch, patch - 1);
  for (int patch = mesh.own_count() - 2; patch >= 0; --patch) follow(patch, patch + 1);
}

}  // namespace

std::vector<std::int8_t> wanted_levels(const Mesh& mesh, std::vector<Flags>& flags) {
  mesh.share(flags);
  const auto octants_towards = octants_by_direction(mesh.domain().dimensions);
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
    const bool is_held = targets[patch] < level && keeps_family(mesh, targets, patch, other);
    return std::max(is_held ? level : 0, targets[other] - 1);
  };
  hold_back_families(mesh, targets);
  raise_until_met(mesh, targets, least, take);
}

}  // namespace dispatch
