#pragma once

#include "patches/platform/portable.hpp"

namespace dispatch {

/// The threads that share one work item: a block on the GPU, a single thread on the CPU.
struct Team {
  static constexpr int kGpuSize = 256;

  int lane = 0;
  int size = 1;

  /// Makes what any thread has written visible to all of them.
  HOST_DEVICE void synchronise() const {
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
  }

  /// Combines every thread's value, in a fixed order. All threads call it and get the result.
  template <class T, class Combine>
  HOST_DEVICE T reduce(T value, [[maybe_unused]] Combine combine) const {
#ifdef __CUDA_ARCH__
    __shared__ T of_warp[kGpuSize / 32];
    for (int gap = 16; gap > 0; gap /= 2) value = combine(value, __shfl_down_sync(~0U, value, gap));
    __syncthreads();
    if (lane % 32 == 0) of_warp[lane / 32] = value;
    __syncthreads();
    value = of_warp[0];
    for (int warp = 1; warp < kGpuSize / 32; ++warp) value = combine(value, of_warp[warp]);
#endif
    return value;
  }
  HOST_DEVICE double sum(double value) const {
    return reduce(value, [](double a, double b) { return a + b; });
  }
  HOST_DEVICE double max(double value) const {
    return reduce(value, [](double a, double b) { return a > b ? a : b; });
  }
  HOST_DEVICE unsigned either(unsigned bits) const {
    return reduce(bits, [](unsigned a, unsigned b) { return a | b; });
  }
};

/// Adds to a counter that other threads may be adding to.
HOST_DEVICE void count_up(std::int64_t* counter, std::int64_t amount) {
#ifdef __CUDA_ARCH__
  atomicAdd(reinterpret_cast<unsigned long long*>(counter), amount);
#else
  __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
#endif
}

}  // namespace dispatch
