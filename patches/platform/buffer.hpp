#pragma once

#include <memory>
#include <span>
#include <vector>

#include "patches/platform/stream.hpp"

namespace dispatch {

/// Owns uninitialised memory on a device. Moves, never copies.
template <class T>
class Buffer {
 public:
  explicit Buffer(Device& device, std::size_t size = 0, Memory memory = Memory::device)
      : data_(static_cast<T*>(device.allocate(size * sizeof(T), memory)),
              Release{&device, size, memory}) {}

  T* data() const { return data_.get(); }
  std::size_t size() const { return data_ ? data_.get_deleter().size : 0; }

  /// Makes room for `size` elements and keeps the contents. Once in use it grows with some to
  /// spare, so that a growing mesh seldom allocates.
  void reserve(std::size_t size, const Stream& stream) {
    if (size <= this->size()) return;
    const Release& owner = data_.get_deleter();
    Buffer larger(*owner.device, data_ ? size + size / 2 : size, owner.memory);
    stream.copy(larger.data(), data(), this->size() * sizeof(T));
    stream.synchronise();
    *this = std::move(larger);
  }

  void upload(std::span<const T> values, const Stream& stream) {
    reserve(values.size(), stream);
    stream.copy(data(), values.data(), values.size_bytes());
  }

  /// Waits for the stream.
  void download(std::span<T> values, const Stream& stream) const {
    stream.copy(values.data(), data(), values.size_bytes());
    stream.synchronise();
  }

 private:
  struct Release {
    Device* device;
    std::size_t size;
    Memory memory;
    void operator()(T* data) const noexcept { device->release(data, size * sizeof(T), memory); }
  };
  std::unique_ptr<T, Release> data_;
};

}  // namespace dispatch
