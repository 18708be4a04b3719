// What --restart comes to: a fresh start, a checkpoint to resume, or nothing left to do.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "io/checkpoint/reader.hpp"
#include "io/run_directory.hpp"
#include "src/simulation.hpp"

namespace dispatch {

/// Writes nothing. All but the accessors are collective.
class Restart {
 public:
  /// `request` is nothing, "auto" or a file. Finds what there is of an earlier run.
  Restart(const std::optional<std::string>& request, const Problem& problem,
          const RunDirectory& directory);

  /// That of the earlier run, if there is one.
  const std::string& precision() const { return precision_; }
  /// Refuses a problem that cannot continue that run, and logs what has changed in one that can.
  void match(const Problem& problem);

  bool run_is_finished() const { return finished_; }
  /// What the directory must go back to.
  RewindPoint rewind_point() const { return rewind_point_; }
  /// Returns what the run remembers. Closes the checkpoint, whose space may then be freed.
  RunRecord start_or_resume(Simulation& simulation);

 private:
  void open_named(const std::string& file);
  void open_newest();
  void read_recorded_problem(const Problem& problem);
  bool has_finished(const Problem& problem) const;
  bool resumes_in_place() const;
  RewindPoint find_rewind_point(const Problem& problem) const;
  /// A warning, if history.csv has lost rows that it had when the checkpoint was written.
  std::string doubt_history() const;

  std::optional<std::string> request_;
  const RunDirectory& directory_;
  std::filesystem::path path_;  ///< Of the directory.
  std::unique_ptr<Checkpoint> checkpoint_;
  std::optional<Problem> saved_, recorded_;  ///< On rank 0: the checkpoint's, and problem.yaml.
  std::string precision_;
  bool finished_ = false;
  bool physics_changed_ = false;
  std::string history_doubt_;
  /// On rank 0, from the last job's summary: a checkpoint cannot know how long it will take.
  double checkpoint_seconds_ = 0;
  RewindPoint rewind_point_;
};

}  // namespace dispatch
