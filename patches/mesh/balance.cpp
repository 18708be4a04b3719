#include "patches/mesh/balance.hpp"

#include <atomic>

namespace dispatch {
namespace {

void raise_atomically(std::int8_t& value, int least) {
  const std::atomic_ref<std::int8_t> shared(value);
  std::int8_t seen = shared.load();
  while (seen < least && !shared.compare_exchange_weak(seen, static_cast<std::int8_t>(least))) {
  }
}

std::vector<std::int8_t> wishes(const Mesh& mesh, std::span<const Flags> flags) {
  const Tree& tree = mesh.tree();
  const int dimensions = tree.domain().dimensions;
  std::vector<int> directions(octant_count(dimensions));
  for (int octant = 0; octant < octant_count(dimensions); ++octant) {
    directions[octant] = direction_of_octant(dimensions, octant);
  }
  std::vector<std::int8_t> targets(tree.size());
  for (int leaf = 0; leaf < tree.size(); ++leaf) {
    targets[leaf] = static_cast<std::int8_t>(std::max(tree.level(leaf) - 1, 0));
  }
#pragma omp parallel for schedule(static, 64) if (mesh.own_count() > kPatchesWorthThreads)
  for (int patch = 0; patch < mesh.own_count(); ++patch) {
    const unsigned asked = flags[patch].finer | flags[patch].as_fine;
    for (int octant = 0; asked != 0 && octant < octant_count(dimensions); ++octant) {
      const int other = mesh.around(patch)[octant];
      if (other == kOutside || (asked >> directions[octant] & 1) == 0) continue;
      const int level =
          mesh.key(patch).level + static_cast<int>(flags[patch].finer >> directions[octant] & 1);
      const int leaf = mesh.leaf(other);
      raise_atomically(targets[leaf], std::min(level, tree.level(leaf) + 1));
    }
  }
  ranks::reduce<std::int8_t>(targets, ranks::Reduction::max);
  return targets;
}

/// Holds back leaves that would merge although a sibling would not, or is no leaf.
void merge_whole_families_only(const Tree& tree, std::vector<std::int8_t>& targets) {
  const int family = 1 << tree.domain().dimensions;
  for (int leaf = 0; leaf < tree.size();) {
    const int level = tree.level(leaf);
    bool merges = targets[leaf] < level && child_number(tree.leaves()[leaf]) == 0 &&
                  leaf + family <= tree.size();
    for (int n = 0; merges && n < family; ++n) {
      merges = tree.level(leaf + n) == level && targets[leaf + n] < level;
    }
    if (!merges) targets[leaf] = std::max(targets[leaf], static_cast<std::int8_t>(level));
    leaf += merges ? family : 1;
  }
}

}  // namespace

std::vector<std::int8_t> target_levels(const Mesh& mesh, std::span<const Flags> flags) {
  std::vector<std::int8_t> targets = wishes(mesh, flags);
  balance(mesh, targets);
  return targets;
}

void balance(const Mesh& mesh, std::vector<std::int8_t>& targets) {
  do {
    merge_whole_families_only(mesh.tree(), targets);
  } while (mesh.raise_until_met(targets, [&](int, int other) { return targets[other] - 1; }));
}

}  // namespace dispatch
