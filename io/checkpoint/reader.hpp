// Reads a checkpoint, on any number of ranks.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/checkpoint/format.hpp"
#include "io/problem.hpp"
#include "patches/platform/error.hpp"

namespace dispatch {

/// Its content is wrong, so that no later try could read it.
class DamagedCheckpoint : public SharedError {
 public:
  explicit DamagedCheckpoint(const std::string& message)
      : SharedError(Status::io_failure, message) {}
};

class Checkpoint {
 public:
  /// Verifies every byte, each rank a share. Collective. Throws DamagedCheckpoint, or another
  /// SharedError: io_failure if the file cannot be read, bad_input if a later version of the
  /// program wrote it.
  explicit Checkpoint(std::filesystem::path path);

  /// Not collective, and verifies only the header.
  static std::string problem_yaml_in(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  std::uint64_t version() const { return header_.version; }
  const RunRecord& record() const { return record_; }
  /// The resolved problem file of the run that wrote it.
  std::string problem_yaml() const;
  /// The same, read. Throws unless the leaves and states are a mesh and fields of that problem.
  Problem problem() const;
  std::vector<PatchKey> leaves() const;
  std::vector<double> rates() const;
  std::size_t state_bytes() const { return header_.state.bytes / leaf_count(); }
  /// Fills `out` with the states of the leaves from number `first` on.
  void read_states(int first, std::span<std::byte> out) const;

 private:
  Checkpoint() = default;
  std::size_t leaf_count() const { return header_.leaves.bytes / sizeof(LeafRow); }
  template <class Container>
  Container read(Extent extent) const;
  void verify();
  void read_header();
  void check_extents() const;
  void check_rates() const;
  std::int64_t checksum_of_own_share() const;
  [[noreturn]] void reject(std::string_view cause) const;

  std::filesystem::path path_;
  std::optional<File> file_;
  CheckpointHeader header_;
  RunRecord record_;
  mutable bool rejected_ = false;
};

}  // namespace dispatch
