// A run's numbered snapshots: when they are due, and the file that gives ParaView their times.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "io/json_reports.hpp"
#include "io/snapshot/writer.hpp"

namespace dispatch {

/// The constructor, `write` and `finish` are collective.
class SnapshotSeries {
 public:
  /// `times` are those of the snapshots that the run has written so far.
  SnapshotSeries(const Problem& problem, FieldSource& source, Device& device,
                 std::vector<double> times);

  const std::vector<double>& times() const { return times_; }
  /// Whether snapshots are wanted, and the last one does not show the present state.
  bool lacks_present() const;
  /// Begins the next snapshot. The last must be finished.
  void write();
  bool unfinished() const { return writer_.unfinished(); }
  bool busy() const { return writer_.busy(); }
  /// Waits until every snapshot has its name and its entry in the series file.
  void finish();

 private:
  std::filesystem::path path(int number) const;
  SeriesEntry entry(int number) const;
  void write_series_file();
  /// In place, since writing all entries anew each time would take time as their square.
  void append_to_series_file();

  const Problem& problem_;
  FieldSource& source_;
  SnapshotWriter writer_;
  std::vector<double> times_;
  std::vector<SeriesEntry> listed_;  ///< On rank 0: those that the directory holds.
  std::uint64_t series_bytes_ = 0;
};

}  // namespace dispatch
