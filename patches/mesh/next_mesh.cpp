#include "patches/mesh/next_mesh.hpp"

#include "patches/platform/ranks.hpp"

namespace dispatch {
namespace {

/// What becomes of each patch of a mesh, ghosts included.
struct Fates {
  const Mesh& mesh;
  std::span<const std::int8_t> levels;  ///< If there are none, they stay.
  std::span<const int> owners;

  /// The leaves that will cover a patch.
  void add_covering(int patch, std::vector<Leaf>& leaves) const {
    const PatchKey& key = mesh.key(patch);
    const auto add = [&](const PatchKey& next) {
      leaves.push_back({next, owners[patch], mesh.leaf(patch).section});
    };
    if (levels.empty() || levels[patch] == key.level) return add(key);
    if (levels[patch] < key.level) return add(parent_of(key));
    for (int n = 0; n < 1 << mesh.domain().dimensions; ++n) add(child_of(key, n));
  }
};

/// The leaves that go to `rank`, and then those of other ranks that will touch them.
std::vector<Leaf> parcel_for(int rank, std::span<const int> patches, const Fates& fates,
                             std::span<const Leaf> own_leaves) {
  std::vector<Leaf> parcel;
  std::vector<int> neighbours;
  for (const int patch : patches) {
    parcel.push_back({own_leaves[patch].key, rank, own_leaves[patch].section});
    fates.mesh.for_neighbours(patch, [&](int other) {
      if (fates.owners[other] != rank) neighbours.push_back(other);
    });
  }
  std::ranges::sort(neighbours);
  neighbours.erase(std::unique(neighbours.begin(), neighbours.end()), neighbours.end());
  for (const int other : neighbours) fates.add_covering(other, parcel);
  return parcel;
}

struct HandOver {
  std::map<int, std::vector<int>> departures;
  std::map<int, std::vector<Leaf>> arrivals;
  std::vector<Leaf> nearby;  ///< For the next mesh.
};

/// Sends the own leaves that have another owner next, and waits for `arriving` others.
HandOver hand_over(const Fates& fates, std::span<const Leaf> own_leaves, std::int64_t arriving) {
  HandOver result;
  for (int patch = 0; patch < fates.mesh.count(); ++patch) {
    if (fates.owners[patch] == ranks::self()) continue;
    fates.add_covering(patch, result.nearby);
    if (!fates.mesh.is_ghost(patch)) result.departures[fates.owners[patch]].push_back(patch);
  }
  Messages messages(Tag::leaves);
  std::map<int, std::vector<Leaf>> parcels;
  for (const auto& [rank, patches] : result.departures) {
    messages.send(rank, parcels[rank] = parcel_for(rank, patches, fates, own_leaves));
  }
  for (std::vector<Leaf> parcel; arriving > 0;) {
    std::vector<Leaf>& arrived = result.arrivals[messages.receive_from_any(parcel)];
    for (const Leaf& leaf : parcel) {
      (leaf.owner == ranks::self() ? arrived : result.nearby).push_back(leaf);
    }
    arriving -= std::ssize(arrived);
  }
  messages.wait();
  return result;
}

}  // namespace

int successors(const Mesh& mesh, int patch, int target_level) {
  if (target_level > mesh.level(patch)) return 1 << mesh.domain().dimensions;
  return target_level == mesh.level(patch) || child_number(mesh.key(patch)) == 0 ? 1 : 0;
}

std::vector<int> owners_for_merging(const Mesh& mesh, std::span<const std::int8_t> target_levels) {
  std::vector<int> owners(mesh.own_count(), ranks::self());
  for (const Contact& contact : mesh.own_contacts()) {
    const int patch = contact.patch;
    if (target_levels[patch] < mesh.level(patch))
      owners[patch] = mesh.leaf(mesh.sibling(patch, 0)).owner;
  }
  mesh.share(owners);
  return owners;
}

Mesh adapted(const Mesh& mesh, std::span<const std::int8_t> target_levels,
             std::span<const int> next_owners) {
  const Fates fates{mesh, target_levels, next_owners};
  std::vector<Leaf> own;
  own.reserve(mesh.own_count() + mesh.own_count() / 8);
  for (int patch = 0; patch < mesh.own_count(); ++patch) {
    if (successors(mesh, patch, target_levels[patch]) > 0) {
      fates.add_covering(patch, own);
    }
  }
  const auto arriving = std::ranges::count_if(mesh.ghost_contacts(), [&](const Contact& ghost) {
    return ghost.rank != ranks::self() && next_owners[ghost.patch] == ranks::self();
  });
  return {mesh.domain(), std::move(own), hand_over(fates, mesh.own_leaves(), arriving).nearby,
          mesh.is_loopback()};
}

std::pair<Mesh, Move> redistributed(const Mesh& mesh, const Partition& partition) {
  struct Entry {
    Leaf leaf;
    int from_rank, from_patch;
  };
  std::vector<Entry> entries;
  std::vector<int> owners;
  for (int patch = 0; const Leaf& leaf : partition.leaves) {
    if (leaf.owner == ranks::self()) entries.push_back({leaf, leaf.owner, patch});
    owners.push_back(leaf.owner);
    ++patch;
  }
  mesh.share(owners);
  HandOver handed =
      hand_over({mesh, {}, owners}, partition.leaves, partition.own_count - std::ssize(entries));
  for (const auto& [rank, leaves] : handed.arrivals) {
    for (const Leaf& leaf : leaves) entries.push_back({leaf, rank, Move::kArrives});
    std::ranges::inplace_merge(entries, entries.end() - std::ssize(leaves), precedes,
                               [](const Entry& entry) { return entry.leaf.key; });
  }
  Move move{std::move(handed.departures), {}, {}};
  std::vector<Leaf> own;
  for (const auto& [leaf, from_rank, from_patch] : entries) {
    if (from_patch == Move::kArrives)
      move.arrivals[from_rank].push_back(static_cast<int>(own.size()));
    move.origins.push_back(from_patch);
    own.push_back(leaf);
  }
  return {Mesh(mesh.domain(), std::move(own), std::move(handed.nearby), mesh.is_loopback()),
          std::move(move)};
}

}  // namespace dispatch
