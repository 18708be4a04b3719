#pragma once

#include "patches/platform/team.hpp"
#include "physics/sinks/settings.hpp"

namespace dispatch::sinks {

/// Some of the sinks, which a team chooses together. It belongs in shared memory, and the team must
/// synchronise after `choose`.
class SinkSet {
 public:
  /// Calls `test(sink)` in one thread for each sink.
  template <class Test>
  HOST_DEVICE void choose(int count, const Team& team, const Test& test) {
    for (int first = team.lane / 32 * 32; first < count; first += (team.size + 31) / 32 * 32) {
      const unsigned bits =
          team.vote(std::min(32, count - first), [&](int bit) { return test(first + bit); });
      if (team.lane % 32 == 0) words_[first / 32] = bits;
    }
    if (team.lane == 0) count_ = count;
  }

  /// In order.
  template <class Body>
  HOST_DEVICE void for_each(const Body& body) const {
    NO_UNROLL
    for (int first = 0; first < count_; first += 32) {
      for (unsigned rest = words_[first / 32]; rest != 0; rest &= rest - 1)
        body(first + lowest_bit(rest));
    }
  }

 private:
  std::array<unsigned, (kMostSinks + 31) / 32> words_;
  int count_;
};

}  // namespace dispatch::sinks
