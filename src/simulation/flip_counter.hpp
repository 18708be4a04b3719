#pragma once

#include <map>
#include <optional>

#include "patches/mesh/tree.hpp"

namespace dispatch {

/// Notices a patch that is refined and merged in turn at every regrid.
class FlipCounter {
 public:
  static constexpr int kMostFlips = 12;

  /// For each regrid, with the leaves' new levels. Returns a patch that has flipped too often.
  std::optional<PatchKey> count(const Tree& tree, std::span<const std::int8_t> targets) {
    std::map<std::pair<int, Long3>, int> flips;
    std::optional<PatchKey> worst;
    for (int leaf = 0; leaf < tree.size(); ++leaf) {
      if (targets[leaf] == tree.level(leaf)) continue;
      PatchKey key = tree.leaves()[leaf];
      if (targets[leaf] < key.level && child_number(key) != 0) continue;
      if (targets[leaf] < key.level) key = parent_of(key);
      const auto before = flips_.find({key.level, key.index});
      const int count = before == flips_.end() ? 1 : before->second + 1;
      flips.emplace(std::pair{key.level, key.index}, count);
      if (count > kMostFlips && !worst) worst = key;
    }
    flips_ = std::move(flips);
    return worst;
  }

 private:
  /// Of the parents that the last regrid changed: in how many regrids in a row.
  std::map<std::pair<int, Long3>, int> flips_;
};

}  // namespace dispatch
