// How often the potential is solved for, and with how many cycles. Both follow from the measured
// size of the corrections.
#pragma once

#include <algorithm>

#include "physics/package.hpp"

namespace dispatch::poisson {

/// A checkpoint holds all of it, so the counts are doubles too.
struct Schedule {
  static constexpr int kLongestInterval = 16;  ///< In ticks.
  static constexpr int kMostCycles = 40;

  double time = 0;         ///< Of the latest solve.
  double span = 0;         ///< The time over which the rate was last found.
  double interval = 1;     ///< Ticks between solves.
  double cycles = 1;       ///< In each that is not measured.
  double last_change = 0;  ///< Of the force, in the last cycle of the latest measured solve.
  // For the log:
  double solves = 0, all_cycles = 0, largest_change = 0;

  /// Moves on to a solve at `now`. Returns the gain of its corrections. After a very short time
  /// they would make a noisy rate, so then most of the old one stays.
  double advance_to(double now) {
    if (now == time) return 0;
    span = std::max(now - std::exchange(time, now), span / 4);
    return 1 / span;
  }

  /// After a solve whose first cycle changed the force by `first_change`, `ticks` after the one
  /// before. That change grows as the square of the interval.
  void adapt(double first_change, int ticks, int cycles_taken, double tolerance) {
    const double change = first_change * square(interval / ticks);
    cycles = interval == 1 ? cycles_taken : 1;
    if (change < tolerance / 16 && interval < kLongestInterval && ticks == interval) interval *= 2;
    for (double left = change; left > tolerance / 2 && interval > 1; left /= 4) interval /= 2;
  }

  template <class Self, class Visit>
  static void for_each_value(Self& self, const Visit& visit) {
    visit("time", self.time);
    visit("span", self.span);
    visit("interval", self.interval);
    visit("cycles", self.cycles);
    visit("last_change", self.last_change);
    visit("solves", self.solves);
    visit("all_cycles", self.all_cycles);
    visit("largest_change", self.largest_change);
  }
  bool is_possible() const {
    return interval >= 1 && interval <= kLongestInterval && cycles >= 1 && cycles <= kMostCycles;
  }
};

}  // namespace dispatch::poisson
