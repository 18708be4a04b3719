#include "patches/mesh/partition.hpp"

#include <algorithm>
#include <cmath>

namespace dispatch {

std::vector<int> partition(int leaves, int ranks) {
  return partition(std::vector<std::int8_t>(leaves), ranks);
}

std::vector<int> partition(std::span<const std::int8_t> shifts, int ranks) {
  std::vector<std::int64_t> members(std::ranges::max(shifts) + 1);
  for (const std::int8_t shift : shifts) ++members[shift];
  std::vector<std::int64_t> placed(members.size());
  std::vector<int> owners;
  owners.reserve(shifts.size());
  for (const std::int8_t shift : shifts) {
    owners.push_back(static_cast<int>(placed[shift]++ * ranks / members[shift]));
  }
  return owners;
}

double critical_load(std::span<const int> owners, std::span<const std::int8_t> shifts, int ranks) {
  std::vector<std::vector<int>> patches(std::ranges::max(shifts) + 1, std::vector<int>(ranks));
  for (std::size_t leaf = 0; leaf < owners.size(); ++leaf) ++patches[shifts[leaf]][owners[leaf]];
  double load = 0;
  for (std::size_t shift = 0; shift < patches.size(); ++shift) {
    load += std::ldexp(std::ranges::max(patches[shift]), -static_cast<int>(shift));
  }
  return load;
}

}  // namespace dispatch
