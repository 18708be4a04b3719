#pragma once

#include "patches/mesh/mesh.hpp"
#include "patches/platform/poll.hpp"

namespace dispatch {

/// Collective. Raises `values`, given for the own patches, until each is at least
/// `least(patch, neighbour)`, which must grow with the neighbour's value. The result covers the
/// ghost patches too, and does not depend on the ranks. `take(poll)` must take a poll, to which it
/// may add figures of its own: the values are final at its last call.
template <class Least, class Take>
void raise_until_met(const Mesh& mesh, std::vector<std::int8_t>& values, const Least& least,
                     const Take& take) {
  // A ripple seldom crosses more ranks, so one poll mostly finds that all have settled.
  constexpr int kRoundsPerPoll = 3;

  mesh.share(values);
  std::vector<std::int8_t> before = values;
#pragma omp parallel for if (mesh.own_count() > kPatchesWorthThreads)
  for (int patch = 0; patch < mesh.own_count(); ++patch) {
    int value = std::max<int>(0, values[patch]);
    mesh.for_neighbours(patch,
                        [&](int other) { value = std::max<int>(value, least(patch, other)); });
    before[patch] = static_cast<std::int8_t>(value);
  }
  std::swap(values, before);
  std::vector<int> raised;
  for (int patch = 0; patch < mesh.own_count(); ++patch) {
    if (values[patch] != before[patch]) raised.push_back(patch);
  }
  for (int round = 1;; ++round) {
    std::int64_t unshared = 0;
    for (std::size_t n = 0; n < raised.size(); ++n) {
      const int other = raised[n];
      if (!mesh.is_ghost(other) && mesh.on_border(other)) unshared = 1;
      mesh.for_neighbours(other, [&](int patch) {
        if (mesh.is_ghost(patch) || least(patch, other) <= values[patch]) return;
        values[patch] = static_cast<std::int8_t>(least(patch, other));
        raised.push_back(patch);
      });
    }
    if (round % kRoundsPerPoll == 0) {
      take(Poll().sum(unshared));
      if (unshared == 0) return;
    }
    before.assign(values.begin() + mesh.own_count(), values.end());
    mesh.share(values);
    raised.clear();
    for (int ghost = mesh.own_count(); ghost < mesh.count(); ++ghost) {
      if (values[ghost] != before[ghost - mesh.own_count()]) raised.push_back(ghost);
    }
  }
}

}  // namespace dispatch
