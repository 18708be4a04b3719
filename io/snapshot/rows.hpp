// The patches of a snapshot in the order of its rows: the leaves, then their ancestors.
#pragma once

#include <span>
#include <vector>

#include "patches/mesh/curve.hpp"

namespace dispatch {

/// Each of the two parts is sorted by level. Only `owners` depends on the ranks.
struct SnapshotRows {
  SnapshotRows(std::span<const PatchKey> leaves, std::span<const int> leaf_owners);

  int size() const { return static_cast<int>(keys.size()); }
  int leaves() const { return static_cast<int>(row_of_leaf.size()); }
  int finest_level() const { return keys[leaves() - 1].level; }

  std::vector<PatchKey> keys;
  std::vector<int> parents;  ///< The parent's row, or -1 on the root grid.
  std::vector<int> owners;   ///< An ancestor belongs to the rank of its lowest child.
  std::vector<int> row_of_leaf;
};

}  // namespace dispatch
