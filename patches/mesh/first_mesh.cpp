#include "patches/mesh/first_mesh.hpp"

namespace dispatch {
namespace {

/// The root in a direction, or the same one where a wall is in the way.
PatchKey root_beside(const Domain& domain, PatchKey root, int direction) {
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    const int side = sides_of(direction)[axis];
    const std::int64_t count = domain.patches_along(axis, 0);
    if (side == 0 || domain.is_wall(root, axis, side)) continue;
    root.index[axis] = (root.index[axis] + side + count) % count;
  }
  return root;
}

}  // namespace

Mesh share_of_roots(const Domain& domain, const Share& share) {
  const std::int64_t total = domain.root_patches();
  const std::vector<PatchKey> keys =
      root_keys(domain, first_of_rank(share.rank, total, share.of_ranks),
                first_of_rank(share.rank + 1, total, share.of_ranks));
  const int reach = share.of_ranks > 1 ? direction_reach(domain.dimensions) : 0;
  std::vector<Leaf> own, nearby;
  own.reserve(keys.size());
  for (const PatchKey& key : keys) {
    own.push_back({key, share.rank, share.rank});
    for (int direction = kSelf - reach; direction <= kSelf + reach; ++direction) {
      const PatchKey other = root_beside(domain, key, direction);
      if (!precedes(other, keys.front()) && !precedes(keys.back(), other)) continue;
      nearby.push_back({other, rank_of(root_number(domain, other), total, share.of_ranks)});
    }
  }
  return {domain, std::move(own), std::move(nearby), share.loopback};
}

Mesh share_of_leaves(const Domain& domain, std::span<const PatchKey> keys, const Share& share) {
  std::vector<Leaf> own, others;
  for (std::int64_t number = 0; number < std::ssize(keys); ++number) {
    const int rank = rank_of(number, std::ssize(keys), share.of_ranks);
    (rank == share.rank ? own : others).push_back({keys[number], rank, rank});
  }
  return {domain, std::move(own), std::move(others), share.loopback};
}

}  // namespace dispatch
