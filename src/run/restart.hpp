// What --restart comes to: a fresh start, a checkpoint to resume, or nothing left to do.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "io/checkpoint/reader.hpp"
#include "io/run_directory.hpp"
#include "src/simulation.hpp"

namespace dispatch {

/// Writes nothing.
class Restart {
 public:
  /// `request` is nothing, "auto" or a file. Refuses a problem that cannot continue the run it
  /// finds. Collective.
  Restart(const std::optional<std::string>& request, const Problem& problem,
          const RunDirectory& directory);

  bool run_is_finished() const { return finished_; }
  /// What the directory must go back to.
  RewindPoint rewind_point() const { return rewind_point_; }
  /// Returns what the run remembers. Closes the checkpoint, whose space may then be freed.
  /// Collective.
  RunRecord start_or_resume(Simulation& simulation);

 private:
  void open_named(const std::string& file);
  void open_newest(const RunDirectory& directory);
  void require_compatible(const RunDirectory& directory) const;
  bool has_finished(const RunDirectory& directory) const;
  RewindPoint find_rewind_point() const;

  const Problem& problem_;
  std::unique_ptr<Checkpoint> checkpoint_;
  bool finished_ = false;
  RewindPoint rewind_point_;
};

}  // namespace dispatch
