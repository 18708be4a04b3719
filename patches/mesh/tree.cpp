#include "patches/mesh/tree.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "patches/table.hpp"

namespace dispatch {
namespace {

constexpr int kUnset = 0;  // No node's children are at the place of the first root.
constexpr std::int64_t kNoRoot = -1;

}  // namespace

Tree::Tree(const Domain& domain, std::span<const Leaf> leaves)
    : domain_(domain),
      roots_(std::bit_ceil(2 + 2 * std::min<std::size_t>(leaves.size(), domain.root_patches())),
             kNoRoot),
      nodes_(roots_.size(), kUnset) {
  for (int leaf = 0; leaf < std::ssize(leaves); ++leaf) {
    const PatchKey& key = leaves[leaf].key;
    std::size_t node = root_node(root_of(key));
    roots_[node] = root_of(key);
    for (int levels_up = key.level; levels_up > 0; --levels_up) {
      if (nodes_[node] == kUnset) {
        nodes_[node] = static_cast<int>(nodes_.size());
        nodes_.resize(nodes_.size() + (1U << domain.dimensions), kUnset);
      }
      node = nodes_[node] + child_towards(key, levels_up);
    }
    nodes_[node] = ~leaf;
  }
}

inline std::int64_t Tree::root_of(const PatchKey& key) const {
  const auto root = [&](int axis) { return key.index[axis] >> key.level; };
  return root(0) + roots_along_[0] * (root(1) + roots_along_[1] * root(2));
}

inline std::size_t Tree::root_node(std::int64_t root) const {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  std::size_t node = root * kGoldenRatio >> (std::countl_zero(roots_.size()) + 1);
  while (roots_[node] != root && roots_[node] != kNoRoot) node = (node + 1) & (roots_.size() - 1);
  return node;
}

Long3 Tree::indices_along(const PatchKey& key, int axis) const {
  if (axis >= domain_.dimensions) return {-1, 0, -1};
  const std::int64_t count = roots_along_[axis] << key.level;
  const std::int64_t index = key.index[axis];
  const bool wraps = domain_.boundary[axis][0] == Boundary::periodic;
  return {index == 0 && wraps ? count - 1 : index - 1, index,
          index + 1 < count ? index + 1
          : wraps           ? 0
                            : -1};
}

inline int Tree::find_node(const PatchKey& key) const {
  int entry = nodes_[root_node(root_of(key))];
  for (int levels_up = key.level; levels_up > 0 && entry > 0; --levels_up) {
    entry = nodes_[entry + child_towards(key, levels_up)];
  }
  return entry;
}

std::array<int, kDirections> Tree::nodes_around(const PatchKey& key) const {
  const std::array<Long3, 3> along{indices_along(key, 0), indices_along(key, 1),
                                   indices_along(key, 2)};
  // The 27 places have only 8 parents: along each axis the key's own, and the one next to the key.
  constexpr int kUnknown = std::numeric_limits<int>::max();
  std::array<int, 8> parents{};
  parents.fill(kUnknown);
  const Int3 half = place_in_parent(key);
  std::array<int, kDirections> entries{};
  for_each_cell(cube(3, 3), Team{}, [&](const Int3& at) {
    const PatchKey place{key.level, {along[0][at[0]], along[1][at[1]], along[2][at[2]]}};
    if ((place.index[0] | place.index[1] | place.index[2]) < 0) return;
    int& entry = entries[at[0] + 3 * at[1] + 9 * at[2]];
    if (key.level == 0) {
      entry = find_node(place);
      return;
    }
    int& parent =
        parents[(at[0] == 2 * half[0]) + 2 * (at[1] == 2 * half[1]) + 4 * (at[2] == 2 * half[2])];
    if (parent == kUnknown) parent = find_node(parent_of(place));
    entry = parent > 0 ? nodes_[parent + child_number(place)] : parent;
  });
  return entries;
}

std::uint64_t Tree::find_around(const PatchKey& key, std::span<int> octants) const {
  const std::array<int, kDirections> entries = nodes_around(key);
  static_assert(~kUnset == kOutside);
  for (std::size_t octant = 0; octant < octants.size(); ++octant) {
    octants[octant] = ~entries[octant_places_[octant].direction];
  }
  std::uint64_t distinct = 0;
  for (int direction = 0; direction < kDirections; ++direction) {
    const int entry = entries[direction];
    const std::uint64_t there = octants_towards_[direction];
    if (entry == kUnset || direction == kSelf) continue;
    distinct |= entry > 0 ? there : there & -there;
    for (std::uint64_t rest = entry > 0 ? there : 0; rest != 0; rest &= rest - 1) {
      const int octant = std::countr_zero(rest);
      octants[octant] = ~nodes_[entry + octant_places_[octant].child];
    }
  }
  return distinct;
}

std::array<std::uint64_t, kDirections> octants_by_direction(int dimensions) {
  std::array<std::uint64_t, kDirections> octants{};
  for (int octant = 0; octant < octant_count(dimensions); ++octant) {
    octants[direction_of_octant(dimensions, octant)] |= std::uint64_t{1} << octant;
  }
  return octants;
}

std::vector<Tree::OctantPlace> Tree::place_octants(int dimensions) {
  std::vector<OctantPlace> places(octant_count(dimensions));
  for (int octant = 0; octant < octant_count(dimensions); ++octant) {
    OctantPlace& place = places[octant];
    place.direction = direction_of_octant(dimensions, octant);
    // Along each axis, octants 0 and 2 are upper halves of patches.
    for (int axis = 0; axis < dimensions; ++axis) place.child |= (~octant >> 2 * axis & 1) << axis;
  }
  return places;
}

}  // namespace dispatch
