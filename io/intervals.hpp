// The times at which outputs are due. Times that only rounding parts are the same.
#pragma once

#include <cmath>
#include <optional>

namespace dispatch {

constexpr double kRoundingOfTimes = 1e-11;

inline bool has_reached(double time, double due) { return time * (1 + kRoundingOfTimes) >= due; }

inline double next_multiple(double time, double interval) {
  return (std::floor(time * (1 + kRoundingOfTimes) / interval) + 1) * interval;
}

/// The next multiple of the interval after `time`, or else the end.
inline double next_output_time(double time, std::optional<double> interval, double end) {
  if (!interval) return end;
  const double next = next_multiple(time, *interval);
  return has_reached(next, end) ? end : next;
}

}  // namespace dispatch
