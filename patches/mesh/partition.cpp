#include "patches/mesh/partition.hpp"

#include <algorithm>
#include <cmath>

namespace dispatch {

std::vector<int> partition(int leaves, int ranks) {
  return partition(std::vector<std::int8_t>(leaves), ranks);
}

std::vector<int> partition(std::span<const std::int8_t> time_bins, int ranks) {
  std::vector<std::int64_t> members(std::ranges::max(time_bins) + 1);
  for (const std::int8_t time_bin : time_bins) ++members[time_bin];
  std::vector<std::int64_t> placed(members.size());
  std::vector<int> owners;
  owners.reserve(time_bins.size());
  for (const std::int8_t time_bin : time_bins) {
    owners.push_back(static_cast<int>(placed[time_bin]++ * ranks / members[time_bin]));
  }
  return owners;
}

double critical_load(std::span<const int> owners, std::span<const std::int8_t> time_bins,
                     int ranks) {
  std::vector<std::vector<int>> patches(std::ranges::max(time_bins) + 1, std::vector<int>(ranks));
  for (std::size_t leaf = 0; leaf < owners.size(); ++leaf) ++patches[time_bins[leaf]][owners[leaf]];
  double load = 0;
  for (std::size_t time_bin = 0; time_bin < patches.size(); ++time_bin) {
    load += std::ldexp(std::ranges::max(patches[time_bin]), -static_cast<int>(time_bin));
  }
  return load;
}

}  // namespace dispatch
