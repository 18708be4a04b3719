#include "patches/mesh/tree.hpp"

#include <algorithm>
#include <bit>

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

std::uint64_t Tree::find_around(const PatchKey& key, std::span<int> octants) const {
  // The entry of a place, or of the leaf that covers it.
  const auto find_node = [&](const PatchKey& place) {
    int entry = nodes_[root_node(root_of(place))];
    for (int levels_up = place.level; levels_up > 0 && entry > 0; --levels_up) {
      entry = nodes_[entry + child_towards(place, levels_up)];
    }
    return entry;
  };
  const Long3 along_x = indices_along(key, 0), along_y = indices_along(key, 1);
  std::array<int, kDirections> entries{};
  int direction = 0;
  for (const std::int64_t z : indices_along(key, 2)) {
    for (const std::int64_t y : along_y) {
      for (const std::int64_t x : along_x) {
        entries[direction++] = std::min({x, y, z}) < 0 ? kUnset : find_node({key.level, {x, y, z}});
      }
    }
  }
  std::uint64_t distinct = 0;
  for (std::size_t octant = 0; octant < octants.size(); ++octant) {
    const OctantPlace& place = octant_places_[octant];
    const int entry = entries[place.direction];
    octants[octant] =
        entry == kUnset ? kOutside : ~(entry < 0 ? entry : nodes_[entry + place.child]);
    distinct |= std::uint64_t{entry > 0 || (entry < 0 && place.leads)} << octant;
  }
  return distinct;
}

std::vector<Tree::OctantPlace> Tree::place_octants(int dimensions) {
  std::vector<OctantPlace> places(octant_count(dimensions));
  for (int octant = 0; octant < octant_count(dimensions); ++octant) {
    OctantPlace& place = places[octant];
    place.direction = direction_of_octant(dimensions, octant);
    // Along each axis, octants 0 and 2 are upper halves of patches.
    for (int axis = 0; axis < dimensions; ++axis) place.child |= (~octant >> 2 * axis & 1) << axis;
    place.leads = place.direction != kSelf && octant == octant_towards(dimensions, place.direction);
  }
  return places;
}

}  // namespace dispatch
