#include "io/snapshot/series.hpp"

#include <cmath>

#include "io/files/names.hpp"

namespace dispatch {
SnapshotSeries::SnapshotSeries(const Problem& problem, FieldSource& source, Device& device,
                               std::vector<double> times)
    : problem_(problem),
      source_(source),
      writer_(problem, source, device, snapshot_staging_limit(device)),
      times_(std::move(times)) {
  if (problem.output.snapshots) writer_.reserve();
  on_first_rank([&] {
    // The user may have deleted some, or restarted in another directory.
    for (int number = 0; number < std::ssize(times_); ++number) {
      if (std::filesystem::exists(path(number))) listed_.push_back(entry(number));
    }
    write_series_file();
  });
}

bool SnapshotSeries::lacks_present() const {
  return problem_.output.snapshots && (times_.empty() || times_.back() != source_.clock().time);
}

void SnapshotSeries::write() {
  writer_.begin(path(static_cast<int>(times_.size())));
  times_.push_back(source_.clock().time);
}

void SnapshotSeries::finish() {
  if (!writer_.unfinished()) return;
  writer_.finish();
  on_first_rank([&] {
    listed_.push_back(entry(static_cast<int>(times_.size()) - 1));
    append_to_series_file();
  });
}

std::filesystem::path SnapshotSeries::path(int number) const {
  return problem_.output.directory / snapshot_names(problem_.name)(number);
}

SeriesEntry SnapshotSeries::entry(int number) const {
  return {path(number).filename(), times_[number] * writer_.contents().time_factor};
}

void SnapshotSeries::write_series_file() {
  const std::filesystem::path file = problem_.output.directory / series_name(problem_.name);
  if (listed_.empty()) {
    std::filesystem::remove(file);
  } else {
    const std::string text = series_json(listed_);
    replace_text(file, text);
    series_bytes_ = text.size();
  }
}

void SnapshotSeries::append_to_series_file() {
  const std::filesystem::path path = problem_.output.directory / series_name(problem_.name);
  std::error_code missing;
  if (std::filesystem::file_size(path, missing) != series_bytes_) return write_series_file();
  const std::string text = series_continuation(listed_.back());
  const std::uint64_t end = series_bytes_ - kSeriesEnd.size();
  File(path, File::Mode::write).write(end, std::as_bytes(std::span(text)));
  series_bytes_ = end + text.size();
}

}  // namespace dispatch
