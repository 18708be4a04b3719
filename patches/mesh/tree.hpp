#pragma once

#include <span>
#include <vector>

#include "patches/geometry.hpp"
#include "patches/mesh/curve.hpp"

namespace dispatch {

struct Leaf {
  PatchKey key;
  int owner = 0;
  /// The rank that counts it in the next partition. Unlike the owners, these ascend along the
  /// curve.
  int section = 0;
};

/// For each direction, a bit for each octant in it.
std::array<std::uint64_t, kDirections> octants_by_direction(int dimensions);

/// Finds the neighbours of a leaf among some others. Its size follows theirs, not the domain's.
class Tree {
 public:
  /// `leaves` must not overlap.
  Tree(const Domain& domain, std::span<const Leaf> leaves);

  /// Writes the number of the leaf in each octant around `key`: kOutside if none of them is there,
  /// and less where they are too fine to be balanced. Returns a bit for enough octants to meet each
  /// neighbour in each direction.
  std::uint64_t find_around(const PatchKey& key, std::span<int> octants) const;

 private:
  struct OctantPlace {
    int direction = 0, child = 0;
  };

  static std::vector<OctantPlace> place_octants(int dimensions);
  /// On the key's level: before it, its own and after it. -1 is outside the domain.
  Long3 indices_along(const PatchKey& key, int axis) const;
  /// Counted in rows, with x fastest.
  std::int64_t root_of(const PatchKey& key) const;
  /// Where a root is in the table, or would be.
  std::size_t root_node(std::int64_t root) const;
  /// The entry of `key`, or of the leaf that covers it.
  int find_node(const PatchKey& key) const;
  /// The same for the place of its size in each direction.
  std::array<int, kDirections> nodes_around(const PatchKey& key) const;

  Domain domain_;
  Long3 roots_along_{domain_.patches_along(0, 0), domain_.patches_along(1, 0),
                     domain_.patches_along(2, 0)};
  std::vector<OctantPlace> octant_places_ = place_octants(domain_.dimensions);
  std::array<std::uint64_t, kDirections> octants_towards_ =
      octants_by_direction(domain_.dimensions);
  std::vector<std::int64_t> roots_;  ///< A hash table, whose size is a power of two.
  /// One for each place in that, then the rest. An entry is the place of a node's children, or
  /// ~leaf.
  std::vector<int> nodes_;
};

}  // namespace dispatch
