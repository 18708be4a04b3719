// Which rank owns which leaf.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace dispatch {

/// Cuts the Morton curve into equal pieces.
std::vector<int> partition(int leaves, int ranks);

/// The same within each step class, given as each leaf's time bin. One cut over all classes would
/// leave ranks idle in the ticks when only the fastest are due.
std::vector<int> partition(std::span<const std::int8_t> time_bins, int ranks);

/// The patch updates that the busiest rank of each class makes, per tick.
double critical_load(std::span<const int> owners, std::span<const std::int8_t> time_bins,
                     int ranks);

}  // namespace dispatch
