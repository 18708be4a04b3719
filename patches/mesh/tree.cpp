#include "patches/mesh/tree.hpp"

#include <algorithm>
#include <bit>

#include "patches/table.hpp"

namespace dispatch {
namespace {

constexpr int kUnset = 0;  // No node's children are at the place of the first root.

/// Appends the roots in the cube of `width` roots from `corner`, which may overhang the domain.
void add_roots(const Domain& domain, const Long3& corner, std::int64_t width,
               std::vector<PatchKey>& roots) {
  for (int axis = 0; axis < 3; ++axis) {
    if (corner[axis] >= domain.patches_along(axis, 0)) return;
  }
  if (width == 1) {
    roots.push_back({0, corner});
    return;
  }
  for (int child = 0; child < 1 << domain.dimensions; ++child) {
    Long3 part = corner;
    for (int axis = 0; axis < 3; ++axis) part[axis] += child_offset(child)[axis] * width / 2;
    add_roots(domain, part, width / 2, roots);
  }
}

std::vector<PatchKey> root_keys(const Domain& domain) {
  const auto widest = static_cast<std::uint64_t>(std::ranges::max(domain.cells) / domain.patch);
  std::vector<PatchKey> roots;
  roots.reserve(domain.root_patches());
  add_roots(domain, {}, static_cast<std::int64_t>(std::bit_ceil(widest)), roots);
  return roots;
}

/// Which child leads towards `key` from its ancestor `levels_up` levels above.
int child_towards(const PatchKey& key, int levels_up) {
  const auto bit = [&](int axis) {
    return static_cast<int>(key.index[axis] >> (levels_up - 1) & 1);
  };
  return bit(0) + 2 * bit(1) + 4 * bit(2);
}

}  // namespace

PatchKey parent_of(const PatchKey& key) {
  return {key.level - 1, {key.index[0] / 2, key.index[1] / 2, key.index[2] / 2}};
}

PatchKey child_of(const PatchKey& key, int child) {
  const Int3 half = child_offset(child);
  return {key.level + 1,
          {2 * key.index[0] + half[0], 2 * key.index[1] + half[1], 2 * key.index[2] + half[2]}};
}

int child_number(const PatchKey& key) { return child_towards(key, 1); }

Tree::Tree(const Domain& domain) : Tree(domain, root_keys(domain)) {}

Tree::Tree(const Domain& domain, std::vector<PatchKey> leaves)
    : domain_(domain), leaves_(std::move(leaves)), nodes_(domain.root_patches(), kUnset) {
  levels_.reserve(leaves_.size());
  for (int leaf = 0; leaf < size(); ++leaf) {
    const PatchKey& key = leaves_[leaf];
    std::size_t node = root_node(key);
    for (int levels_up = key.level; levels_up > 0; --levels_up) {
      if (nodes_[node] == kUnset) {
        nodes_[node] = static_cast<int>(nodes_.size());
        nodes_.resize(nodes_.size() + (1U << domain.dimensions), kUnset);
      }
      node = nodes_[node] + child_towards(key, levels_up);
    }
    nodes_[node] = ~leaf;
    levels_.push_back(static_cast<std::int8_t>(key.level));
  }
}

inline std::size_t Tree::root_node(const PatchKey& key) const {
  const auto root = [&](int axis) { return key.index[axis] >> key.level; };
  return root(0) + roots_[0] * (root(1) + roots_[1] * root(2));
}

inline int Tree::find_node(const PatchKey& key) const {
  int entry = nodes_[root_node(key)];
  for (int levels_up = key.level; levels_up > 0 && entry > 0; --levels_up) {
    entry = nodes_[entry + child_towards(key, levels_up)];
  }
  return entry;
}

Long3 Tree::indices_along(const PatchKey& key, int axis) const {
  if (axis >= domain_.dimensions) return {-1, 0, -1};
  const std::int64_t count = roots_[axis] << key.level;
  const std::int64_t index = key.index[axis];
  const bool wraps = domain_.boundary[axis][0] == Boundary::periodic;
  return {index == 0 && wraps ? count - 1 : index - 1, index,
          index + 1 < count ? index + 1
          : wraps           ? 0
                            : -1};
}

std::uint64_t Tree::find_around(int leaf, std::span<int> octants) const {
  const PatchKey& key = leaves_[leaf];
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

Tree Tree::adapted(std::span<const std::int8_t> target_levels) const {
  std::vector<PatchKey> leaves;
  leaves.reserve(leaves_.size() + leaves_.size() / 8);
  for (int leaf = 0; leaf < size(); ++leaf) {
    const PatchKey& key = leaves_[leaf];
    if (target_levels[leaf] > key.level) {
      for (int n = 0; n < 1 << domain_.dimensions; ++n) leaves.push_back(child_of(key, n));
    } else if (target_levels[leaf] == key.level) {
      leaves.push_back(key);
    } else if (child_number(key) == 0) {
      leaves.push_back(parent_of(key));
    }
  }
  return {domain_, std::move(leaves)};
}

}  // namespace dispatch
