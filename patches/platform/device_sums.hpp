#pragma once

#include <algorithm>

#include "patches/platform/buffer.hpp"
#include "patches/platform/exact_sum.hpp"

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
  /// The kernels must have been queued on `stream`.
  std::vector<double> collect(const Stream& stream, std::size_t count = SIZE_MAX) {
    std::vector<ExactSum> sums(std::min(count, sums_.size()));
    sums_.download(sums, stream);
    clear(stream);
    std::vector<double> values;
    for (ExactSum& sum : sums) {
      sum.combine_ranks();
      values.push_back(sum.value());
    }
    return values;
  }

 private:
  void clear(const Stream& stream) { stream.clear(sums_.data(), sums_.size() * sizeof(ExactSum)); }

  Buffer<ExactSum> sums_;
};

}  // namespace dispatch
