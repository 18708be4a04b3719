#pragma once

#include <cstring>
#include <limits>

#include "patches/platform/team.hpp"

namespace dispatch {

/// The largest of numbers of either sign, which many threads may raise. Cleared memory holds none.
class SharedMaximum {
 public:
  /// NaN counts as the largest, so that it shows.
  HOST_DEVICE static double larger(double a, double b) { return a > b || a != a ? a : b; }

  HOST_DEVICE void raise_atomically(double value) {
    unsigned long long bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    const unsigned long long rank = value != value        ? ~0ULL
                                    : (bits & kSign) != 0 ? ~bits
                                                          : bits | kSign;
#ifdef __CUDA_ARCH__
    atomicMax(&rank_, rank);
#else
    unsigned long long seen = __atomic_load_n(&rank_, __ATOMIC_RELAXED);
    while (rank > seen && !__atomic_compare_exchange_n(&rank_, &seen, rank, true, __ATOMIC_RELAXED,
                                                       __ATOMIC_RELAXED)) {
    }
#endif
  }

  HOST_DEVICE double value() const {
    double value = -std::numeric_limits<double>::infinity();
    const unsigned long long bits = (rank_ & kSign) != 0 ? rank_ & ~kSign : ~rank_;
    if (rank_ != 0) std::memcpy(&value, &bits, sizeof bits);
    return value;
  }

 private:
  static constexpr unsigned long long kSign = 1ULL << 63;

  unsigned long long rank_ = 0;  ///< The number's bits, changed so that they rise with it.
};

}  // namespace dispatch
