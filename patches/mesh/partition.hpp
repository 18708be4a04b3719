// Which rank owns which leaf. The curve is cut into equal runs within each time bin: one cut over
// all bins would leave ranks idle in the ticks when only the fastest patches are due.
#pragma once

#include "patches/mesh/mesh.hpp"
#include "patches/platform/poll.hpp"

namespace dispatch {

/// By time bin: the patches of all ranks, and of the rank that has the most.
struct Loads {
  std::vector<std::int64_t> patches;
  std::vector<double> most;

  /// This rank's alone, until `poll` is taken.
  void count(std::span<const std::int8_t> own_bins, int bins, Poll& poll);
  int longest_bin() const;
  /// The updates for each tick that the busiest rank of each bin makes, and would after a
  /// partition.
  double critical() const;
  double least_critical() const;
};

struct Partition {
  std::vector<Leaf> leaves;  ///< The own ones, each with its next owner and section.
  int own_count = 0;         ///< Afterwards.
};

/// Collective. A rank's leaves are scattered along the curve, so each is sent to the rank of its
/// section, where prefix sums find its number in its bin. `totals` are the patches of each bin.
Partition partition(const Mesh& mesh, std::span<const std::int8_t> own_bins,
                    std::span<const std::int64_t> totals);

}  // namespace dispatch
