#pragma once

#include <cstring>

#include "patches/platform/portable.hpp"

namespace dispatch {

#ifdef __CUDA_ARCH__
/// The value of the thread that comes `gap` later in the warp.
template <class T>
__device__ __forceinline__ T shuffled_down(T value, int gap) {
  std::array<unsigned, sizeof(T) / sizeof(unsigned)> words;
  std::memcpy(&words, &value, sizeof value);
  UNROLL
  for (int n = 0; n < sizeof(T) / sizeof(unsigned); ++n)
    words[n] = __shfl_down_sync(~0U, words[n], gap);
  std::memcpy(&value, &words, sizeof value);
  return value;
}
#endif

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

  /// The same team, led by the first warp that `count` items leave idle. Small loops in a row then
  /// run side by side. It must not vote or reduce.
  HOST_DEVICE Team after(int count) const {
    return {(lane + size - (count + 31) / 32 * 32 % size) % size, size};
  }

  /// As one of several that work as a whole, of which this is `number`. It must not synchronise.
  HOST_DEVICE Team among(int teams, int number) const {
    return {lane + number * size, teams * size};
  }

  /// A bit for each number under `count`, at most 32, for which `test` holds. All threads call it.
  template <class Test>
  HOST_DEVICE unsigned vote(int count, const Test& test) const {
#ifdef __CUDA_ARCH__
    return __ballot_sync(~0U, lane % 32 < count && test(lane % 32));
#else
    unsigned bits = 0;
    for (int n = 0; n < count; ++n) bits |= static_cast<unsigned>(test(n)) << n;
    return bits;
#endif
  }

  /// Whether `test` holds for any thread. All threads call it.
  HOST_DEVICE bool any(bool test) const {
#ifdef __CUDA_ARCH__
    test = __syncthreads_or(test) != 0;
#endif
    return test;
  }

  /// Combines every thread's value, in a fixed order. All threads call it and get the result.
  template <class T, class Combine>
  HOST_DEVICE T reduce(T value, [[maybe_unused]] Combine combine) const {
#ifdef __CUDA_ARCH__
    __shared__ T of_warp[32];
    for (int gap = 16; gap > 0; gap /= 2) value = combine(value, shuffled_down(value, gap));
    __syncthreads();
    if (lane % 32 == 0) of_warp[lane / 32] = value;
    __syncthreads();
    value = of_warp[0];
    for (int warp = 1; warp < size / 32; ++warp) value = combine(value, of_warp[warp]);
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

/// A kernel's body may depart from these by a member `kTeams`.
struct TeamPolicy {
  int size = Team::kGpuSize;
  int resident = 0;  ///< On a multiprocessor, at least. That limits their registers.
};

/// Adds to a counter that other threads may be adding to.
HOST_DEVICE void count_up(std::int64_t* counter, std::int64_t amount) {
#ifdef __CUDA_ARCH__
  atomicAdd(reinterpret_cast<unsigned long long*>(counter), amount);
#else
  __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
#endif
}

/// Raises a maximum that other threads may be raising. Neither number may be negative, so that
/// they are ordered as their bits are.
HOST_DEVICE void raise_to(double* largest, double value) {
#ifdef __CUDA_ARCH__
  atomicMax(reinterpret_cast<unsigned long long*>(largest), __double_as_longlong(value));
#else
  double seen = 0;
  __atomic_load(largest, &seen, __ATOMIC_RELAXED);
  while (value > seen && !__atomic_compare_exchange(largest, &seen, &value, true, __ATOMIC_RELAXED,
                                                    __ATOMIC_RELAXED)) {
  }
#endif
}

/// The same with the largest of a team's values, without a barrier. All threads call it.
template <class Real>
HOST_DEVICE void raise_to(double* largest, Real value, [[maybe_unused]] const Team& team) {
#ifdef __CUDA_ARCH__
  for (int gap = 16; gap > 0; gap /= 2) {
    const Real other = __shfl_down_sync(~0U, value, gap);
    value = other > value ? other : value;
  }
  if (team.lane % 32 != 0) return;
#endif
  if (value > 0) raise_to(largest, static_cast<double>(value));
}

}  // namespace dispatch
