// history.csv: one row of integrals for every few steps.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/field_source.hpp"
#include "io/files/file.hpp"
#include "io/heading.hpp"

namespace dispatch {

struct Problem;

/// All that a problem's history has.
std::vector<Heading> history_headings(const Problem& problem);

/// The names of the columns that every run has.
std::vector<std::string> built_in_columns();

/// The columns of the file, in order.
std::vector<HistoryColumn> history_row(const Clock& clock, std::size_t patches,
                                       const Totals& totals);

/// Only one process may hold it.
class HistoryFile {
 public:
  /// Continues the file if there is one.
  explicit HistoryFile(const std::filesystem::path& path);

  /// Begins an empty file with the names of the columns. If a restart has brought further ones,
  /// they are 0 in the earlier rows; one that it has taken away is 0 from then on.
  void append(const std::vector<HistoryColumn>& row);
  bool empty() const { return size_ == 0; }
  void sync() const { file_->sync(); }

 private:
  void add_column(const std::string& name);

  std::filesystem::path path_;
  std::optional<File> file_;
  std::uint64_t size_ = 0;
  std::vector<std::string> columns_;  ///< As the header has them.
};

/// The text of a history, cut in two. Each part has the header, or is empty if it has no row.
struct SplitHistory {
  std::string kept, later;
  std::int64_t last_kept_step = -1;
};

/// Keeps the whole rows up to `last_step`. The step is in the first column, or else in the last.
SplitHistory split_history(std::string_view text, std::int64_t last_step,
                           bool step_is_last = false);

}  // namespace dispatch
