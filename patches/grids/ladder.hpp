// The grids of a multigrid hierarchy. They follow from the domain alone, never from the ranks.
#pragma once

#include <optional>
#include <vector>

#include "patches/domain.hpp"
#include "patches/geometry.hpp"

namespace dispatch {

/// Below the root grid, which is level 0, siblings form a parent for as long as the counts of
/// nodes are even. Then the nodes shrink. The last grid, the bottom, is one node of any shape.
class Ladder {
 public:
  explicit Ladder(const Domain& domain);

  int bottom() const { return -static_cast<int>(grids_.size()) + 1; }
  /// The cells of a node.
  Int3 size(int level) const { return grid(level).size; }
  PatchKey parent(const PatchKey& key) const;
  /// The cells of the parent that a node covers.
  Box footprint(const PatchKey& key) const;
  /// A bit for each face of a node that lies on a side which is not periodic.
  unsigned walls(const PatchKey& key) const;
  /// The place in a direction, or beyond a wall the one of which that is the mirror image.
  PatchKey beside(const PatchKey& key, int direction) const;

 private:
  struct Grid {
    Long3 nodes;
    Int3 size;
  };

  const Grid& grid(int level) const { return grids_[std::max(0, -level)]; }
  std::int64_t nodes_along(int axis, int level) const;
  Grid coarser(const Grid& grid) const;

  Domain domain_;
  std::vector<Grid> grids_;  ///< From the root down.
};

}  // namespace dispatch
