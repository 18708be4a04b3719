// The lines of the log that say what is running and how far it has come.
#pragma once

#include <string>

#include "src/run/stopwatch.hpp"
#include "src/simulation.hpp"

namespace dispatch {

/// The name, equations, mesh and precision.
std::string problem_text(const Problem& problem);

/// What the reader of the problem has chosen for the user, and what it doubts.
void log_remarks(const Problem& problem);

class Progress {
 public:
  /// `stepping_seconds`, here and below, is the run's total so far.
  Progress(const Problem& problem, Simulation& simulation, double stepping_seconds);

  /// After the first step, then at intervals, by this rank's watch.
  bool due() const { return since_report_.seconds() >= wait_seconds_; }
  /// Collective.
  void report(double stepping_seconds);
  /// The patches by level and step class. Empty on a uniform mesh with global steps.
  std::string mesh_text() const;

 private:
  double seconds_left() const;

  const Problem& problem_;
  Simulation& simulation_;
  const Clock first_;
  const Stopwatch since_first_;
  Clock reported_;
  double reported_seconds_;
  Stopwatch since_report_;
  double wait_seconds_ = 0;
};

}  // namespace dispatch
