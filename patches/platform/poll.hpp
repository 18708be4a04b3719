#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "patches/platform/exact_sum.hpp"

namespace dispatch {

/// Combines any number of variables over all ranks, in one collective call. Each call makes every
/// rank wait for the slowest, so a step has only a few.
class Poll {
 public:
  // These name a variable, which is read and replaced when the poll is taken.

  Poll& largest(double& value);
  Poll& sum(std::int64_t& value) { return sums({&value, 1}); }
  Poll& sum(ExactSum& value) { return sums(value.digits_); }
  Poll& sums(std::span<std::int64_t> values);

  /// Collective.
  void take() const;
  /// Collective. Runs `work` first, as `ranks::together` does.
  void take_after(const std::function<void()>& work) const;

 private:
  std::vector<double*> largest_;
  std::vector<std::span<std::int64_t>> sums_;
};

}  // namespace dispatch
