#include "io/snapshot/rows.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace dispatch {
namespace {

bool is_in_earlier_row(const PatchKey& a, const PatchKey& b) {
  return std::tie(a.level, a.index[2], a.index[1], a.index[0]) <
         std::tie(b.level, b.index[2], b.index[1], b.index[0]);
}

struct OwnedKey {
  PatchKey key;
  int owner;
};

/// Every ancestor is reached exactly once, from the leaf in its lower corner.
std::vector<OwnedKey> sorted_ancestors(std::span<const PatchKey> leaves,
                                       std::span<const int> owners) {
  std::vector<OwnedKey> ancestors;
  for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    for (PatchKey key = leaves[leaf]; key.level > 0 && child_number(key) == 0;) {
      key = parent_of(key);
      ancestors.push_back({key, owners[leaf]});
    }
  }
  std::ranges::sort(ancestors, is_in_earlier_row, &OwnedKey::key);
  return ancestors;
}

std::vector<int> rows_by_level(std::span<const PatchKey> leaves) {
  std::array<int, kMaxLevels + 2> next_row{};
  for (const PatchKey& key : leaves) ++next_row[key.level + 1];
  std::partial_sum(next_row.begin(), next_row.end(), next_row.begin());
  std::vector<int> rows;
  rows.reserve(leaves.size());
  for (const PatchKey& key : leaves) rows.push_back(next_row[key.level]++);
  return rows;
}

}  // namespace

SnapshotRows::SnapshotRows(std::span<const PatchKey> leaves, std::span<const int> leaf_owners)
    : keys(leaves.size()), owners(leaves.size()), row_of_leaf(rows_by_level(leaves)) {
  for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    keys[row_of_leaf[leaf]] = leaves[leaf];
    owners[row_of_leaf[leaf]] = leaf_owners[leaf];
  }
  for (const auto& [key, owner] : sorted_ancestors(leaves, leaf_owners)) {
    keys.push_back(key);
    owners.push_back(owner);
  }
  parents.assign(keys.size(), -1);
  const auto ancestors = keys.begin() + std::ssize(leaves);
  for (int row = 0; row < size(); ++row) {
    if (keys[row].level == 0) continue;
    const auto parent =
        std::lower_bound(ancestors, keys.end(), parent_of(keys[row]), is_in_earlier_row);
    parents[row] = static_cast<int>(parent - keys.begin());
  }
}

}  // namespace dispatch
