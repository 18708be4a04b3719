#include "io/files/background_writer.hpp"

#include <algorithm>
#include <cassert>
#include <chrono>
#include <utility>

namespace dispatch {

BackgroundWriter::BackgroundWriter(Device& device, std::size_t most_bytes)
    : device_(device), most_bytes_(most_bytes) {}

BackgroundWriter::~BackgroundWriter() {
  wait();
  release_buffer();
}

void BackgroundWriter::reserve(std::size_t bytes) {
  wait();
  claimed_ = 0;
  if (buffer_.size() >= std::min(bytes, most_bytes_)) return;
  // A mesh that has grown once will grow again.
  bytes = std::min(buffer_.empty() ? bytes : bytes + bytes / 2, most_bytes_);
  release_buffer();
  buffer_ = {static_cast<std::byte*>(device_.allocate(bytes, Memory::pinned)), bytes};
}

std::span<std::byte> BackgroundWriter::claim(std::size_t bytes) {
  assert(bytes <= buffer_.size());
  if (claimed_ + bytes > buffer_.size()) {
    wait();
    claimed_ = 0;
  }
  return buffer_.subspan(std::exchange(claimed_, claimed_ + bytes), bytes);
}

void BackgroundWriter::submit(std::function<void()> job) {
  auto in_turn = [earlier = std::move(last_job_), job = std::move(job)]() mutable {
    if (earlier.valid()) earlier.get();
    std::exchange(job, nullptr)();  // Frees what the job holds as soon as it is done.
  };
  last_job_ = std::async(std::launch::async, std::move(in_turn));
}

bool BackgroundWriter::busy() const {
  return last_job_.valid() &&
         last_job_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

void BackgroundWriter::finish() {
  if (last_job_.valid()) last_job_.get();
}

void BackgroundWriter::wait() const {
  if (last_job_.valid()) last_job_.wait();
}

void BackgroundWriter::release_buffer() {
  if (!buffer_.empty()) device_.release(buffer_.data(), buffer_.size(), Memory::pinned);
  buffer_ = {};
}

}  // namespace dispatch
