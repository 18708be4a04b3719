// The reasons to checkpoint and stop early: a signal, or the end of the time allowed.
#pragma once

#include <optional>
#include <string>

#include "src/run/stopwatch.hpp"

namespace dispatch {

class StopRequests {
 public:
  /// Catches TERM, INT, USR1 and USR2 from now on. Without `wall_seconds`, the time allowed is what
  /// remains of the Slurm job, if there is one.
  explicit StopRequests(std::optional<double> wall_seconds);

  /// This rank's reason to stop, or 0 for none, given the time that one more step and a checkpoint
  /// would take. Ranks agree by taking the largest.
  int cause(double seconds_needed) const;
  static std::string describe(int cause);

 private:
  Stopwatch stopwatch_;
  std::optional<double> allowed_seconds_;
};

}  // namespace dispatch
