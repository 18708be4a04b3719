// Repeats a piece of work within a budget of time, and sums up the samples.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "patches/platform/phase_timer.hpp"
#include "patches/platform/ranks.hpp"
#include "src/run/stopwatch.hpp"

namespace dispatch::bench {

struct Timing {
  double seconds = 0;         ///< The median.
  double spread_percent = 0;  ///< The distance between the quartiles, over the median.
  int repeats = 0;
};

/// There must be at least one sample.
inline Timing summarise(std::vector<double> samples) {
  std::ranges::sort(samples);
  const auto quantile = [&](double fraction) {
    const double place = fraction * static_cast<double>(samples.size() - 1);
    const auto below = static_cast<std::size_t>(place);
    return std::lerp(samples[below], samples[std::min(below + 1, samples.size() - 1)],
                     place - std::floor(place));
  };
  const double median = quantile(0.5);
  return {median, median > 0 ? 100 * (quantile(0.75) - quantile(0.25)) / median : 0,
          static_cast<int>(samples.size())};
}

constexpr int kLeastRepeats = 3;
constexpr int kMostRepeats = 200;

/// Collective. Times `work`, which must be warm and must wait for the device, until `budget`
/// seconds are spent. Each sample is the slowest rank's.
inline Timing repeat_for(double budget, const std::function<void()>& work) {
  PhaseSeconds phases;
  const PhaseTimer range(phases, "timed repeats");
  std::vector<double> samples;
  ranks::barrier();
  for (double spent = 0;
       samples.size() < kLeastRepeats || (spent < budget && samples.size() < kMostRepeats);
       spent += samples.back()) {
    const Stopwatch stopwatch;
    work();
    samples.push_back(ranks::reduced(stopwatch.seconds(), ranks::Reduction::max));
  }
  return summarise(std::move(samples));
}

/// The same, after one call that is not timed.
inline Timing warm_up_and_repeat(double budget, const std::function<void()>& work) {
  work();
  return repeat_for(budget, work);
}

}  // namespace dispatch::bench
