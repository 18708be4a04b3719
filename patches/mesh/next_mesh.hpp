// From one mesh to the next, with messages only between the ranks that hand leaves over and their
// neighbours. A leaf that changes its owner takes a list of its neighbours along.
#pragma once

#include <map>

#include "patches/mesh/partition.hpp"

namespace dispatch {

/// How many leaves take the place of one: its children, itself, or for a first child its parent.
int successors(const Mesh& mesh, int patch, int target_level);

/// With the neighbouring ranks. The next owner of each patch: a family that merges goes to the rank
/// of its first child.
std::vector<int> owners_for_merging(const Mesh& mesh, std::span<const std::int8_t> target_levels);

/// Likewise. The mesh in which each leaf has moved to its target level, at most one away.
Mesh adapted(const Mesh& mesh, std::span<const std::int8_t> target_levels,
             std::span<const int> next_owners);

/// Which own patches of a mesh become which of the next.
struct Move {
  static constexpr int kArrives = -1;

  std::map<int, std::vector<int>> departures, arrivals;  ///< Old patches and new ones, by rank.
  std::vector<int> origins;                              ///< Of each new one, or kArrives.

  /// With those ranks. Takes a value for each own patch along.
  template <class T>
  void carry(std::vector<T>& values) const;
};

/// Collective. The same leaves with the partition's owners.
std::pair<Mesh, Move> redistributed(const Mesh& mesh, const Partition& partition);

template <class T>
void Move::carry(std::vector<T>& values) const {
  Messages messages(Tag::moved_values);
  std::map<int, std::vector<T>> sent, received;
  for (const auto& [rank, patches] : arrivals) {
    messages.receive(rank, received[rank] = std::vector<T>(patches.size()));
  }
  for (const auto& [rank, patches] : departures) {
    for (const int patch : patches) sent[rank].push_back(values[patch]);
    messages.send(rank, sent[rank]);
  }
  std::vector<T> next(origins.size());
  for (std::size_t patch = 0; patch < next.size(); ++patch) {
    if (origins[patch] != kArrives) next[patch] = values[origins[patch]];
  }
  messages.wait();
  for (const auto& [rank, patches] : arrivals) {
    for (auto value = received[rank].begin(); const int patch : patches) next[patch] = *value++;
  }
  values = std::move(next);
}

}  // namespace dispatch
