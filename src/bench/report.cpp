#include "src/bench/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <cmath>

#include "io/files/file.hpp"
#include "io/log.hpp"

namespace dispatch::bench {

Entry::Entry(double value)
    : text(std::abs(value) < 1000 ? fmt::format("{:.4g}", value) : fmt::format("{:.0f}", value)) {}

Report::Report(std::string study, int label_width, const std::vector<Entry>& columns)
    : study_(std::move(study)) {
  constexpr std::size_t kNarrowest = 6;
  for (const Entry& column : columns) widths_.push_back(std::max(column.text.size(), kNarrowest));
  widths_.front() = label_width;
  add(columns);
}

void Report::add(const std::vector<Entry>& row) {
  assert(row.size() == widths_.size());
  const std::string& label = row.front().text;
  std::string line = fmt::format("{:<{}}", label, widths_.front());
  csv_ += label.find(',') == std::string::npos ? label : '"' + label + '"';
  for (std::size_t n = 1; n < row.size(); ++n) {
    line += fmt::format("  {:>{}}", row[n].text.empty() ? "-" : row[n].text, widths_[n]);
    csv_ += ',' + row[n].text;
  }
  csv_ += '\n';
  log::line(line);
}

void Report::save(const std::filesystem::path& directory, const plot::Canvas& picture) const {
  on_first_rank([&] {
    replace_text(directory / (study_ + ".csv"), csv_);
    picture.write_png(directory / (study_ + ".png"));
  });
}

}  // namespace dispatch::bench
