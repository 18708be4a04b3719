#pragma once

#include <algorithm>

#include "patches/platform/buffer.hpp"
#include "patches/platform/poll.hpp"

namespace dispatch {

/// Sums that kernels add to, in any order.
class DeviceSums {
 public:
  DeviceSums(Device& device, std::size_t count) : sums_(device, count) {
    const Stream stream(device);
    clear(stream);
    stream.synchronise();
  }

  ExactSum* data() const { return sums_.data(); }

  /// Collective. What all ranks have added since the last call, to at most the first `count`.
  /// The kernels must have been queued on `stream`. `poll` is taken in the same round.
  std::vector<double> collect(const Stream& stream, std::size_t count = SIZE_MAX, Poll poll = {}) {
    std::vector<ExactSum> sums(std::min(count, sums_.size()));
    sums_.download(sums, stream);
    clear(stream);
    for (ExactSum& sum : sums) poll.sum(sum);
    poll.take();
    std::vector<double> values(sums.size());
    std::ranges::transform(sums, values.begin(), &ExactSum::value);
    return values;
  }

 private:
  void clear(const Stream& stream) { stream.clear(sums_.data(), sums_.size() * sizeof(ExactSum)); }

  Buffer<ExactSum> sums_;
};

}  // namespace dispatch
