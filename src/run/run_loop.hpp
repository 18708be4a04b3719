// Takes steps until the run is finished, must stop or fails, and leaves a summary in each case.
#pragma once

#include <string>

#include "src/run/outputs.hpp"
#include "src/run/placement.hpp"
#include "src/run/progress.hpp"
#include "src/run/stop_requests.hpp"

namespace dispatch {

class RunLoop {
 public:
  RunLoop(const Problem& problem, Simulation& simulation, const Placement& placement,
          Outputs& outputs, const StopRequests& stop_requests, double setup_seconds);

  /// Returns finished or resumable, and throws for the rest. Collective.
  Status run(const std::string& resume_command);

 private:
  /// What the ranks agree to do after a step.
  struct Agenda {
    int stop_cause = 0;
    bool checkpoint = false, report = false, files_busy = false;
  };

  bool finished() const;
  /// Returns the cause of an early stop, or 0.
  int take_steps();
  void step();
  Agenda agree() const;
  void conclude();
  void stop(int cause, const std::string& resume_command);
  void record_shared_failure(const Error& failure);
  void record_own_failure(const Error& failure) const;
  Summary summary(Status status, const std::string& message) const;
  void write_summary(Summary summary) const;

  const Problem& problem_;
  Simulation& simulation_;
  const Placement& placement_;
  Outputs& outputs_;
  const StopRequests& stop_requests_;
  double setup_seconds_;
  Progress progress_;
  bool must_stop_ = false;  ///< By `time.stop_when`.
  double slowest_step_ = 0;
};

}  // namespace dispatch
