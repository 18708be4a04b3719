#pragma once

#include "patches/platform/buffer.hpp"

namespace dispatch {

/// Equal slots of device memory, zero when first taken. It grows in chunks and slots never move,
/// so a regrid needs no second copy of the mesh.
class Pool {
 public:
  Pool(Device& device, std::size_t slot_bytes) : device_(device), slot_bytes_(slot_bytes) {}

  /// Makes sure that `count` slots can be taken.
  void reserve(std::size_t count, const Stream& stream);
  int take();
  /// Frees every slot but these.
  void keep_only(std::span<const int> slots);
  std::byte* address(int slot) const { return addresses_[slot]; }

 private:
  Device& device_;
  std::size_t slot_bytes_;
  std::vector<Buffer<std::byte>> chunks_;
  std::vector<std::byte*> addresses_;
  std::vector<int> free_;  ///< The next to be taken is last.
};

}  // namespace dispatch
