#include "patches/mesh/tree_check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "patches/mesh/tree.hpp"
#include "patches/table.hpp"

namespace dispatch {
namespace {

using Fault = std::optional<std::string>;

std::string place_of(const PatchKey& key) {
  return fmt::format("[{}] on level {}", fmt::join(key.index, ", "), key.level);
}

/// Walks down from each root, as deep as the next leaf says, and must arrive at that leaf.
Fault cover_fault(const Domain& domain, int levels, std::span<const PatchKey> leaves) {
  std::vector<PatchKey> uncovered = root_keys(domain, 0, domain.root_patches());
  std::ranges::reverse(uncovered);
  for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    const PatchKey& key = leaves[leaf];
    if (uncovered.empty()) return fmt::format("leaf {} comes after the box is covered", leaf);
    while (uncovered.back().level < std::min(key.level, levels)) {
      const PatchKey parent = uncovered.back();
      uncovered.pop_back();
      for (int n = (1 << domain.dimensions) - 1; n >= 0; --n) {
        uncovered.push_back(child_of(parent, n));
      }
    }
    if (key != uncovered.back()) {
      return fmt::format("leaf {} is {}, where {} is due", leaf, place_of(key),
                         place_of(uncovered.back()));
    }
    uncovered.pop_back();
  }
  if (!uncovered.empty()) return fmt::format("no leaf covers {}", place_of(uncovered.back()));
  return {};
}

Fault balance_fault(const Domain& domain, std::span<const PatchKey> keys) {
  std::vector<Leaf> leaves(keys.size());
  std::ranges::transform(keys, leaves.begin(), [](const PatchKey& key) { return Leaf{key}; });
  const Tree tree(domain, leaves);
  std::vector<int> around(octant_count(domain.dimensions));
  for (std::size_t leaf = 0; leaf < keys.size(); ++leaf) {
    tree.find_around(keys[leaf], around);
    if (std::ranges::min(around) < kOutside) {
      return fmt::format("leaf {} touches one that is two or more levels finer", leaf);
    }
  }
  return {};
}

}  // namespace

Fault tree_fault(const Domain& domain, int levels, std::span<const PatchKey> leaves) {
  // First, so that nothing larger than the list is built.
  if (std::ssize(leaves) < domain.root_patches()) {
    return fmt::format("{} leaves cannot cover {} root patches", leaves.size(),
                       domain.root_patches());
  }
  if (Fault fault = cover_fault(domain, levels, leaves)) return fault;
  return balance_fault(domain, leaves);
}

}  // namespace dispatch
