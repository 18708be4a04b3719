#include "patches/grids/node_list.hpp"

#include <algorithm>

#include "patches/mesh/curve.hpp"

namespace dispatch {
namespace {

template <class Body>
void for_each_direction(int dimensions, const Body& body) {
  const int reach = direction_reach(dimensions);
  for (int direction = kSelf - reach; direction <= kSelf + reach; ++direction) body(direction);
}

/// The border of `Ladder::beside` that is seen from a node with those walls.
int facing_border(int direction, unsigned walls) {
  Int3 sides = sides_of(direction);
  for (int axis = 0; axis < 3; ++axis) {
    const bool mirrored = (walls >> (2 * axis + (sides[axis] > 0 ? 1 : 0)) & 1) != 0;
    if (!mirrored) sides[axis] = -sides[axis];
  }
  return direction_of(sides);
}

bool touches(const Box& footprint, const Int3& parent_size, int direction) {
  const Int3 sides = sides_of(direction);
  for (int axis = 0; axis < 3; ++axis) {
    const int first = footprint.first[axis], end = first + footprint.size[axis];
    if ((sides[axis] < 0 && first > 0) || (sides[axis] > 0 && end < parent_size[axis]))
      return false;
  }
  return true;
}

}  // namespace

NodeList::NodeList(const Ladder& ladder, const Mesh& mesh) {
  add_own(ladder, mesh);
  if (ranks::count() > 1) add_ghosts(ladder, mesh.domain().dimensions);
  link(ladder, mesh.domain().dimensions);
}

void NodeList::add(const PatchKey& key, int patch) {
  numbers.emplace(key, static_cast<int>(keys.size()));
  keys.push_back(key);
  nodes.emplace_back().patch = patch;
}

void NodeList::add_own(const Ladder& ladder, const Mesh& mesh) {
  std::vector<std::vector<std::pair<PatchKey, int>>> by_level(kMaxLevels + 1 - ladder.bottom());
  by_level[0] = {{{ladder.bottom(), {}}, GridNode::kNone}};
  for (int patch = 0; patch < mesh.own_count(); ++patch) {
    PatchKey key = mesh.key(patch);
    by_level[key.level - ladder.bottom()].emplace_back(key, patch);
    while (key.level - 1 > ladder.bottom() && ladder.footprint(key).first == Int3{}) {
      key = ladder.parent(key);
      by_level[key.level - ladder.bottom()].emplace_back(key, GridNode::kNone);
    }
  }
  numbers.reserve(std::size_t{2} * mesh.own_count());
  for (auto& level : by_level) {
    // So that the leaves of a level are in one run, and its parents in another.
    std::stable_partition(level.begin(), level.end(),
                          [](const auto& node) { return node.second < 0; });
    for (const auto& [key, patch] : level) add(key, patch);
  }
  own_end = static_cast<int>(keys.size());
}

void NodeList::add_ghosts(const Ladder& ladder, int dimensions) {
  std::vector<PatchKey> wanted;
  ByKey<NodeRequest> requests;
  NodeRequest of_own_node;
  const auto request = [&](const PatchKey& key) -> NodeRequest& {
    if (numbers.contains(key)) return of_own_node;
    const auto [entry, is_new] = requests.try_emplace(key, NodeRequest{key});
    if (is_new) wanted.push_back(key);
    return entry->second;
  };
  for (const PatchKey& key : std::span(keys).subspan(1)) {
    const PatchKey parent = ladder.parent(key);
    const Box footprint = ladder.footprint(key);
    request(parent).children |= 1U << child_number(key);
    for_each_direction(dimensions, [&](int direction) {
      request(ladder.beside(key, direction)).residual_borders |=
          1U << facing_border(direction, ladder.walls(key));
      if (!touches(footprint, ladder.size(parent.level), direction)) return;
      request(ladder.beside(parent, direction)).correction_borders |=
          1U << facing_border(direction, ladder.walls(parent));
    });
  }

  const ByKey<int> owners = find_owners(std::span(keys).subspan(1), wanted);
  for (const PatchKey& key : wanted) {
    const int owner = owners.at(key);
    if (owner == kNoOwner) continue;
    NodeRequest& one = asked[owner].emplace_back(requests.at(key));
    one.residual_borders = covering_borders(one.residual_borders);
    one.correction_borders = covering_borders(one.correction_borders);
    add(key, GridNode::kNone);
  }
  promised = deliver(asked, Tag::grid_requests);
}

void NodeList::link(const Ladder& ladder, int dimensions) {
  const auto number_of = [&](const PatchKey& key) {
    const auto found = numbers.find(key);
    return found == numbers.end() ? GridNode::kNone : found->second;
  };
#pragma omp parallel for if (nodes.size() > kPatchesWorthThreads)
  for (std::size_t n = 0; n < nodes.size(); ++n) {
    GridNode& node = nodes[n];
    node.walls = ladder.walls(keys[n]);
    node.around.fill(GridNode::kNone);
    for_each_direction(dimensions, [&](int direction) {
      node.around[direction] = number_of(ladder.beside(keys[n], direction));
    });
    if (n == 0) continue;
    node.parent = number_of(ladder.parent(keys[n]));
    node.corner = ladder.footprint(keys[n]).first;
  }
}

}  // namespace dispatch
