// The names of a run's files.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace dispatch {

constexpr std::string_view kProblemFile = "problem.yaml";
constexpr std::string_view kHistoryFile = "history.csv";
constexpr std::string_view kSinkFile = "sinks.csv";
constexpr std::string_view kSummaryFile = "summary.json";
constexpr std::string_view kSeriesSuffix = ".hdf.series";
constexpr std::string_view kSupersededFolder = "superseded";

/// Files that differ by a number of at least four digits.
struct NumberedName {
  std::string prefix, suffix;

  std::string operator()(int number) const;
  /// Nothing if `file` is not one of these.
  std::optional<int> number_of(std::string_view file) const;
};

/// yt opens a FLASH file only if its name has `hdf5_plt_cnt`; ParaView goes by the suffix.
inline NumberedName snapshot_names(const std::string& run) {
  return {run + "_hdf5_plt_cnt_", ".hdf"};
}
inline NumberedName checkpoint_names() { return {"checkpoint_", ".h5"}; }
inline std::string series_name(std::string run) { return run += kSeriesSuffix; }

/// One of the files of an image, a histogram, a profile or a spectrum.
struct AnalysisFile {
  std::string series;  ///< The kind, then the name: `slice_density`.
  int number = 0;
  std::string suffix;

  std::string name(const std::string& run) const;
  /// Nothing if `file` is not such a file of `run`.
  static std::optional<AnalysisFile> from_name(const std::string& run, std::string_view file);
};

constexpr std::string_view kPictureSuffix = ".png", kArraySuffix = ".h5", kTableSuffix = ".csv";

}  // namespace dispatch
