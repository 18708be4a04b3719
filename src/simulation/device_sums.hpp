#pragma once

#include <algorithm>

#include "patches/platform/buffer.hpp"
#include "patches/platform/exact_sum.hpp"

namespace dispatch {

/// Sums that kernels add to, in any order.
class DeviceSums {
 public:
  /// The kernels must be queued on `stream`.
  DeviceSums(Device& device, const Stream& stream, std::size_t count)
      : stream_(stream), sums_(device, count) {
    clear();
  }

  ExactSum* data() const { return sums_.data(); }

  /// Collective. What all ranks have added since the last call, to at most the first `count`.
  std::vector<double> collect(std::size_t count = SIZE_MAX) {
    std::vector<ExactSum> sums(std::min(count, sums_.size()));
    sums_.download(sums, stream_);
    clear();
    std::vector<double> values;
    for (ExactSum& sum : sums) {
      sum.combine_ranks();
      values.push_back(sum.value());
    }
    return values;
  }

 private:
  void clear() { stream_.clear(sums_.data(), sums_.size() * sizeof(ExactSum)); }

  const Stream& stream_;
  Buffer<ExactSum> sums_;
};

}  // namespace dispatch
