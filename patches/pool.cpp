#include "patches/pool.hpp"

#include <algorithm>
#include <cassert>

namespace dispatch {

void Pool::reserve(std::size_t count, const Stream& stream) {
  if (count <= free_.size()) return;
  const std::size_t missing = count - free_.size();
  device_.require(static_cast<double>(missing * slot_bytes_), "the mesh");
  // Some slots to spare keep a growing mesh from allocating at every regrid.
  const std::size_t spare = std::min(addresses_.size() / 8, device_.free_bytes() / slot_bytes_ / 2);
  const std::size_t added = std::max(missing, spare);
  std::byte* chunk = chunks_.emplace_back(device_, added * slot_bytes_).data();
  if (stream.is_gpu()) {
    stream.clear(chunk, added * slot_bytes_);
  } else {
    // The thread that first touches a page decides which socket holds it.
#pragma omp parallel for
    for (std::size_t n = 0; n < added; ++n) stream.clear(chunk + n * slot_bytes_, slot_bytes_);
  }
  for (std::size_t n = 0; n < added; ++n) {
    free_.push_back(static_cast<int>(addresses_.size()));
    addresses_.push_back(chunk + n * slot_bytes_);
  }
  std::ranges::sort(free_, std::greater{});
}

int Pool::take() {
  assert(!free_.empty());
  const int slot = free_.back();
  free_.pop_back();
  return slot;
}

void Pool::keep_only(std::span<const int> slots) {
  std::vector<std::uint8_t> kept(addresses_.size());
  for (const int slot : slots) kept[slot] = 1;
  free_.clear();
  for (int slot = static_cast<int>(kept.size()) - 1; slot >= 0; --slot) {
    if (kept[slot] == 0) free_.push_back(slot);
  }
}

}  // namespace dispatch
