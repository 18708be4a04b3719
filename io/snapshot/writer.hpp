// Writes snapshots while the run goes on: all ranks into one file, each its own rows.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "io/field_source.hpp"
#include "io/files/background_writer.hpp"
#include "io/files/rows.hpp"
#include "io/snapshot/contents.hpp"
#include "io/snapshot/rows.hpp"

namespace dispatch {

/// The most host memory in which a rank keeps leaves that wait for the disk.
std::size_t snapshot_staging_limit(const Device& device);

/// The size of a snapshot, to within its few kilobytes of headers.
std::uint64_t snapshot_bytes(const Problem& problem,
                             std::span<const std::int64_t> leaves_per_level);

class SnapshotWriter {
 public:
  /// `source` and `device` must outlive the writer.
  SnapshotWriter(const Problem& problem, FieldSource& source, Device& device,
                 std::size_t staging_limit);
  /// Removes a snapshot that was begun and not finished.
  ~SnapshotWriter();

  const SnapshotContents& contents() const { return contents_; }
  /// Takes the staging memory now, so that `begin` need not. Collective.
  void reserve();
  /// Copies the fields out and starts writing them; the source is then free to change. It waits for
  /// the disk only if this rank's share exceeds the staging limit. Collective.
  void begin(const std::filesystem::path& path);
  /// Whether `finish` must be called before the next `begin`. The same on all ranks.
  bool unfinished() const { return path_.has_value(); }
  /// Whether `finish` would have to wait for this rank.
  bool busy() const { return background_.busy(); }
  /// Waits for all ranks, and gives the file its name. Collective.
  void finish();

 private:
  /// Of one variable as it is staged, in the run's precision.
  std::size_t patch_bytes() const;
  std::vector<std::uint64_t> lay_out(const SnapshotRows& rows) const;
  void queue_variable(const std::shared_ptr<const File>& file, const SnapshotRows& rows,
                      std::span<const int> own, const StoredVariable& variable, RowDataset dataset);

  const SnapshotContents contents_;
  FieldSource& source_;
  BackgroundWriter background_;
  std::optional<std::filesystem::path> path_;
};

}  // namespace dispatch
