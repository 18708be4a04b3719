// Which files a run writes, and when.
#pragma once

#include <filesystem>
#include <optional>

#include "io/checkpoint/format.hpp"
#include "io/history.hpp"
#include "io/run_directory.hpp"
#include "io/sink_file.hpp"
#include "io/snapshot/series.hpp"
#include "src/analysis/analyses.hpp"
#include "src/run/stopwatch.hpp"
#include "src/simulation.hpp"

namespace dispatch {

/// All but the const functions are collective.
class Outputs {
 public:
  /// `record` is what the run remembers, and `directory` must have been rewound to it.
  Outputs(const Problem& problem, Simulation& simulation, Device& device,
          const RunDirectory& directory, RunRecord record);

  /// The time that the next step may not pass.
  double next_time() const { return next_time_; }

  /// What belongs before the first step, after any step, and after the last.
  void write_opening();
  void write_due();
  void write_closing();
  /// Of a run that ends early.
  void write_last_images();

  /// Whether this rank is still writing in the background.
  bool busy() const { return snapshots_.busy() || analyses_.busy(); }
  /// Waits until all that was begun has its final name.
  void finish_files();

  /// Whether it is time for one of the regular checkpoints, by this rank's watch.
  bool checkpoint_due() const;
  /// A cautious guess at how long `write_checkpoint` would take.
  double checkpoint_seconds() const;
  void write_checkpoint();
  std::filesystem::path last_checkpoint() const;

  /// Over all restarts. Stepping is whatever was not writing, since the set-up.
  RunSeconds seconds() const;
  /// Since the set-up of this job.
  const OutputCosts& costs() const { return costs_; }

 private:
  template <class Work>
  void while_timed(const std::string& kind, Work work);
  void write_history_row();
  void write_snapshot();
  void write_scheduled_snapshot();
  /// Those whose time has come, or `all`.
  void write_analyses(bool all);
  void write_scheduled_analyses(bool all);
  void finish_snapshot();
  void finish_analyses();
  void plan_next_time();

  const Problem& problem_;
  Simulation& simulation_;
  const RunDirectory& directory_;
  RunRecord record_;
  const RunSeconds earlier_seconds_;
  SnapshotSeries snapshots_;
  Analyses analyses_;
  std::optional<HistoryFile> history_;  ///< On rank 0.
  std::optional<SinkFile> sinks_;       ///< Likewise, if there can be any.
  double next_time_ = 0, next_snapshot_ = 0;
  std::vector<double> next_analyses_;
  std::int64_t last_history_step_ = -1;
  Stopwatch since_setup_, since_checkpoint_;
  OutputCosts costs_;
  double writing_seconds_ = 0, slowest_checkpoint_;
};

}  // namespace dispatch
