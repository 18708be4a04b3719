// Finds the ranks that own some nodes, although no rank knows the whole tree.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "patches/domain.hpp"

namespace dispatch {

struct KeyHash {
  std::size_t operator()(const PatchKey& key) const {
    std::uint64_t hash = key.level;
    for (const std::int64_t index : key.index) hash = (hash + index) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
  }
};

template <class T>
using ByKey = std::unordered_map<PatchKey, T, KeyHash>;

constexpr int kNoOwner = -1;

/// Collective. The rank that lists each of `wanted` as its `own`, or kNoOwner.
ByKey<int> find_owners(std::span<const PatchKey> own, std::span<const PatchKey> wanted);

}  // namespace dispatch
