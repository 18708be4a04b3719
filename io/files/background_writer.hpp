// Writes files on another thread, from a staging buffer that the caller fills.
#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <span>

#include "patches/platform/device.hpp"

namespace dispatch {

class BackgroundWriter {
 public:
  /// The buffer never exceeds `most_bytes`. `device` must outlive the writer.
  BackgroundWriter(Device& device, std::size_t most_bytes);
  ~BackgroundWriter();
  BackgroundWriter(const BackgroundWriter&) = delete;
  BackgroundWriter& operator=(const BackgroundWriter&) = delete;

  std::size_t most_bytes() const { return most_bytes_; }
  /// Empties the buffer and grows it towards `bytes`. It is kept, as pinning memory is slow.
  void reserve(std::size_t bytes);
  /// An unused part of the buffer, valid for the next job. Waits for the jobs if too little is
  /// left.
  std::span<std::byte> claim(std::size_t bytes);

  /// Runs `job` after all earlier ones, unless one of those fails. It must not call MPI or HDF5.
  void submit(std::function<void()> job);
  bool busy() const;
  /// Waits for all jobs, and throws what the first failed one threw.
  void finish();

 private:
  void wait() const;
  void release_buffer();

  Device& device_;
  std::size_t most_bytes_;
  std::span<std::byte> buffer_;
  std::size_t claimed_ = 0;
  std::future<void> last_job_;
};

}  // namespace dispatch
