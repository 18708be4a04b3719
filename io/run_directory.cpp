#include "io/run_directory.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "io/files/file.hpp"
#include "io/history.hpp"
#include "io/sink_file.hpp"
#include "patches/platform/error.hpp"

namespace dispatch {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> files_in(const fs::path& folder) {
  std::vector<std::string> files;
  if (!fs::is_directory(folder)) return files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.is_directory()) files.push_back(entry.path().filename());
  }
  std::ranges::sort(files);
  return files;
}

std::string_view without(std::string_view suffix, std::string_view file) {
  if (file.ends_with(suffix)) file.remove_suffix(suffix.size());
  return file;
}

/// In superseded/, a name that is taken gets a number: history.csv.2.
std::string_view without_copy_number(std::string_view file) {
  const std::size_t dot = file.find_last_not_of("0123456789");
  return dot != std::string_view::npos && file[dot] == '.' ? file.substr(0, dot) : file;
}

bool is_run_file(std::string_view file, const std::vector<std::string>& runs) {
  const auto belongs_to = [&](const std::string& run) {
    return file == series_name(run) || snapshot_names(run).number_of(file) ||
           AnalysisFile::from_name(run, file);
  };
  return file == kProblemFile || file == kHistoryFile || file == kSummaryFile ||
         checkpoint_names().number_of(file) || std::ranges::any_of(runs, belongs_to);
}

std::optional<std::string> run_named_in(const std::string& problem_yaml) {
  try {
    return YAML::Load(problem_yaml)["name"].as<std::string>();
  } catch (const YAML::Exception&) {
    return {};
  }
}

}  // namespace

RunDirectory::RunDirectory(fs::path path, std::string run)
    : path_(std::move(path)), run_(std::move(run)) {}

void RunDirectory::lock() {
  if (!lock_ && fs::exists(path_)) lock_.emplace(path_);
}

void RunDirectory::require_vacant() const {
  const std::vector<fs::path> files = run_files(path_);
  if (files.empty()) return;
  throw Error(
      Status::bad_input,
      fmt::format("{} already holds a run ({}). Continue it with --restart auto, replace it "
                  "with --overwrite, or choose another --output.",
                  path_.string(), files.front().filename().string()));
}

std::optional<std::string> RunDirectory::read(std::string_view file) const {
  if (!fs::exists(path_ / file)) return {};
  return read_text(path_ / file);
}

std::vector<int> RunDirectory::checkpoints() const { return numbers_present(checkpoint_names()); }

void RunDirectory::remove_run_files() const {
  const fs::path superseded = path_ / kSupersededFolder;
  for (const fs::path& file : run_files(superseded)) fs::remove(file);
  if (fs::is_directory(superseded) && fs::is_empty(superseded)) fs::remove(superseded);
  for (const fs::path& file : run_files(path_)) fs::remove(file);
}

// Checkpoints go first: if this is cut short, none remains whose earlier outputs are gone.
void RunDirectory::rewind(const RewindPoint& point) const {
  fs::remove(path_ / kSummaryFile);
  for (const auto& [names, kept] : {std::pair{checkpoint_names(), point.checkpoints},
                                    std::pair{snapshot_names(run_), point.snapshots}}) {
    for (const int number : numbers_present(names)) {
      if (number >= kept) supersede(names(number));
    }
  }
  for (const std::string& file : files_in(path_)) {
    const std::optional<AnalysisFile> analysis = AnalysisFile::from_name(run_, file);
    if (!analysis) continue;
    const auto kept = point.analysis_times.find(analysis->series);
    if (kept == point.analysis_times.end() || analysis->number >= std::ssize(kept->second)) {
      supersede(file);
    }
  }
  for (const fs::path& file : run_files(path_)) {
    if (file.extension() == kPartialSuffix) fs::remove(file);
  }
  rewind_rows(kHistoryFile, point.last_history_step);
  if (holds_sinks(path_ / kSinkFile)) rewind_rows(kSinkFile, point.last_history_step);
}

void RunDirectory::record_problem(const std::string& yaml) const {
  const std::optional<std::string> earlier = read(kProblemFile);
  if (earlier == yaml) return;
  if (earlier) replace_text(place_in_superseded(kProblemFile), *earlier);
  replace_text(path_ / kProblemFile, yaml);
}

void RunDirectory::remove_all_but_two_checkpoints() const {
  const std::vector<int> numbers = checkpoints();
  for (std::size_t n = 2; n < numbers.size(); ++n)
    fs::remove(path_ / checkpoint_names()(numbers[n]));
}

std::vector<fs::path> RunDirectory::run_files(const fs::path& folder) const {
  // An earlier run of another name is known by its problem or its series file.
  std::vector<std::string> runs{run_};
  if (const auto earlier = run_named_in(read(kProblemFile).value_or(""))) runs.push_back(*earlier);
  for (const std::string& file : files_in(path_)) {
    const std::string run(without(kSeriesSuffix, file));
    if (run != file && !numbers_present(snapshot_names(run)).empty()) runs.push_back(run);
  }
  std::vector<fs::path> files;
  for (const std::string& file : files_in(folder)) {
    std::string_view name = without(kPartialSuffix, file);
    if (folder != path_) name = without_copy_number(name);
    if (is_run_file(name, runs) || (name == kSinkFile && holds_sinks(folder / file)))
      files.push_back(folder / file);
  }
  return files;
}

std::vector<int> RunDirectory::numbers_present(const NumberedName& names) const {
  std::vector<int> numbers;
  for (const std::string& file : files_in(path_)) {
    if (const std::optional<int> number = names.number_of(file)) numbers.push_back(*number);
  }
  std::ranges::sort(numbers, std::greater{});
  return numbers;
}

fs::path RunDirectory::place_in_superseded(std::string_view file) const {
  const fs::path folder = path_ / kSupersededFolder;
  fs::create_directory(folder);
  fs::path place = folder / file;
  for (int copy = 2; fs::exists(place); ++copy) place = folder / fmt::format("{}.{}", file, copy);
  return place;
}

void RunDirectory::supersede(std::string_view file) const {
  fs::rename(path_ / file, place_in_superseded(file));
}

void RunDirectory::rewind_rows(std::string_view file, std::int64_t last_step) const {
  const std::optional<std::string> text = read(file);
  if (!text) return;
  const SplitHistory parts = split_history(*text, last_step, file == kSinkFile);
  if (!parts.later.empty()) replace_text(place_in_superseded(file), parts.later);
  if (parts.kept != text) replace_text(path_ / file, parts.kept);
}

}  // namespace dispatch
