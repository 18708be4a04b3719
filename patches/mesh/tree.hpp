#pragma once

#include <span>
#include <vector>

#include "patches/domain.hpp"

namespace dispatch {

PatchKey parent_of(const PatchKey& key);
PatchKey child_of(const PatchKey& key, int child);
/// A patch's place among the children of its parent, with x fastest.
int child_number(const PatchKey& key);

/// The keys of all leaves, along a Morton curve. Every rank holds the whole tree.
class Tree {
 public:
  /// The root grid.
  explicit Tree(const Domain& domain);
  /// `leaves` must cover the domain once, in Morton order.
  Tree(const Domain& domain, std::vector<PatchKey> leaves);

  const Domain& domain() const { return domain_; }
  std::span<const PatchKey> leaves() const { return leaves_; }
  int size() const { return static_cast<int>(leaves_.size()); }
  int level(int leaf) const { return levels_[leaf]; }

  /// Writes the leaf in each octant around `leaf`, or kOutside; or less than that where the tree
  /// is too fine to be balanced. Returns a bit for enough octants to meet each neighbour.
  std::uint64_t find_around(int leaf, std::span<int> octants) const;

  /// The tree in which each leaf has moved to its target level, at most one away. Siblings merge
  /// together or not at all.
  Tree adapted(std::span<const std::int8_t> target_levels) const;

 private:
  struct OctantPlace {
    int direction = 0, child = 0;
    bool leads = false;  ///< Whether it stands for its direction, where one leaf fills that.
  };

  static std::vector<OctantPlace> place_octants(int dimensions);
  /// On the key's level: before it, its own and after it. -1 is outside the domain.
  Long3 indices_along(const PatchKey& key, int axis) const;
  std::size_t root_node(const PatchKey& key) const;
  /// The entry of `key`, or of the leaf that covers it.
  int find_node(const PatchKey& key) const;

  Domain domain_;
  Long3 roots_{domain_.patches_along(0, 0), domain_.patches_along(1, 0),
               domain_.patches_along(2, 0)};
  std::vector<OctantPlace> octant_places_ = place_octants(domain_.dimensions);
  std::vector<PatchKey> leaves_;
  std::vector<std::int8_t> levels_;  ///< Those of the keys again, in far fewer cache lines.
  /// The roots, then the rest. An entry is the place of a node's children, or ~leaf.
  std::vector<int> nodes_;
};

}  // namespace dispatch
