#include "patches/mesh/tree_check.hpp"

#include <fmt/format.h>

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
  const Tree roots(domain);
  std::vector<PatchKey> uncovered(roots.leaves().rbegin(), roots.leaves().rend());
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

Fault balance_fault(const Tree& tree) {
  std::vector<int> around(octant_count(tree.domain().dimensions));
  for (int leaf = 0; leaf < tree.size(); ++leaf) {
    tree.find_around(leaf, around);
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
  return balance_fault(Tree(domain, {leaves.begin(), leaves.end()}));
}

}  // namespace dispatch
