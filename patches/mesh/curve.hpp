// Keys of patches, and their order along the Morton curve, with x fastest.
#pragma once

#include <vector>

#include "patches/domain.hpp"

namespace dispatch {

inline PatchKey parent_of(const PatchKey& key) {
  return {key.level - 1, {key.index[0] >> 1, key.index[1] >> 1, key.index[2] >> 1}};
}
PatchKey child_of(const PatchKey& key, int child);

/// Which child leads towards `key` from its ancestor `levels_up` levels above.
inline int child_towards(const PatchKey& key, int levels_up) {
  const auto bit = [&](int axis) {
    return static_cast<int>(key.index[axis] >> (levels_up - 1) & 1);
  };
  return bit(0) + 2 * bit(1) + 4 * bit(2);
}
/// A patch's place among the children of its parent.
inline int child_number(const PatchKey& key) { return child_towards(key, 1); }

/// Whether `key` is `ancestor`, or lies in it.
inline bool descends_from(const PatchKey& key, const PatchKey& ancestor) {
  const int up = key.level - ancestor.level;
  return up >= 0 && key.index[0] >> up == ancestor.index[0] &&
         key.index[1] >> up == ancestor.index[1] && key.index[2] >> up == ancestor.index[2];
}

/// Whether one leaf comes before another on the curve.
bool precedes(const PatchKey& one, const PatchKey& other);

/// The root patches from number `first` on the curve to the one before `end`.
std::vector<PatchKey> root_keys(const Domain& domain, std::int64_t first, std::int64_t end);
/// The reverse, for one.
std::int64_t root_number(const Domain& domain, const PatchKey& root);

/// Cuts `count` things into equal runs: the rank of one, and the first of a rank.
inline int rank_of(std::int64_t number, std::int64_t count, int ranks) {
  return static_cast<int>(number * ranks / count);
}
inline std::int64_t first_of_rank(int rank, std::int64_t count, int ranks) {
  return (rank * count + ranks - 1) / ranks;
}

}  // namespace dispatch
