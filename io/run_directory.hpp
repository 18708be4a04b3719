// The directory of a run: which files are the run's own, and setting them aside or removing them.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/files/directory_lock.hpp"
#include "io/files/names.hpp"

namespace dispatch {

/// What a directory held when the run stood at a checkpoint. By default, nothing.
struct RewindPoint {
  int checkpoints = 0;  ///< Those with a lower number stay.
  int snapshots = 0;
  std::int64_t last_history_step = -1;
  std::map<std::string, std::vector<double>> analysis_times = {};  ///< By series.
};

/// For rank 0 alone. Nothing here touches a file that no run wrote.
class RunDirectory {
 public:
  /// Writes nothing. `run` is the problem's name.
  RunDirectory(std::filesystem::path path, std::string run);

  /// Locks the directory, unless it does not exist yet or is locked already.
  void lock();
  /// Throws bad_input if a run has written here.
  void require_vacant() const;
  /// The content of a file, if it is there.
  std::optional<std::string> read(std::string_view file) const;
  /// Their numbers, newest first.
  std::vector<int> checkpoints() const;

  void remove_run_files() const;
  /// Moves what came after `point` to superseded/, and removes half-written files and the summary.
  void rewind(const RewindPoint& point) const;
  /// Writes problem.yaml. One that says something else moves to superseded/.
  void record_problem(const std::string& yaml) const;
  void remove_all_but_two_checkpoints() const;

 private:
  std::vector<std::filesystem::path> run_files(const std::filesystem::path& folder) const;
  std::vector<int> numbers_present(const NumberedName& names) const;
  std::filesystem::path place_in_superseded(std::string_view file) const;
  void supersede(std::string_view file) const;
  void rewind_rows(std::string_view file, std::int64_t last_step) const;

  std::filesystem::path path_;
  std::string run_;
  std::optional<DirectoryLock> lock_;
};

}  // namespace dispatch
