#include "io/history.hpp"
#include "io/problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>

namespace dispatch {
namespace {

std::string csv_field(const std::string& text) {
  if (text.find_first_of(",\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

/// With their quotes.
std::vector<std::string> csv_fields(const std::string& line) {
  std::vector<std::string> fields;
  std::istringstream pieces(line.substr(0, line.find('\r')));
  for (std::string piece; std::getline(pieces, piece, ',');) {
    const bool within_quotes = !fields.empty() && std::ranges::count(fields.back(), '"') % 2 == 1;
    within_quotes ? fields.back().append(',' + piece) : fields.emplace_back(piece);
  }
  return fields;
}

}  // namespace

std::vector<HistoryColumn> history_row(const Clock& clock, std::size_t patches,
                                       const Totals& totals) {
  std::vector<HistoryColumn> row{{"step", static_cast<double>(clock.step)},
                                 {"time", clock.time},
                                 {"dt", clock.dt},
                                 {"patches", static_cast<double>(patches)},
                                 {"mass", totals.mass},
                                 {"momentum_x", totals.momentum[0]},
                                 {"momentum_y", totals.momentum[1]},
                                 {"momentum_z", totals.momentum[2]},
                                 {"energy", totals.energy},
                                 {"kinetic_energy", totals.kinetic_energy},
                                 {"magnetic_energy", totals.magnetic_energy},
                                 {"div_b", totals.div_b},
                                 {"fallback_cells", static_cast<double>(totals.fallback_cells)},
                                 {"floor_mass", totals.floor_mass},
                                 {"floor_energy", totals.floor_energy}};
  row.insert(row.end(), totals.sums.begin(), totals.sums.end());
  row.insert(row.end(), totals.sources.begin(), totals.sources.end());
  row.insert(row.end(), totals.extremes.begin(), totals.extremes.end());
  return row;
}

std::vector<std::string> built_in_columns() {
  std::vector<std::string> names;
  for (const HistoryColumn& column : history_row({}, 0, {})) names.push_back(column.name);
  return names;
}

std::vector<Heading> history_headings(const Problem& problem) {
  using namespace dimension;
  const int dimensions = problem.domain.dimensions;
  std::vector<Heading> all;
  // A total says in its name what it is of.
  const auto add = [&](const std::string& name, const Dimension& otherwise) {
    const auto is_of = [&](const std::string& word) { return ('_' + name).ends_with('_' + word); };
    const bool is_heat = name == "energy" && !problem.solver.model->has(Capability::gas);
    const std::optional<Dimension> density = is_heat         ? kTemperature
                                             : is_of("mass") ? kDensity
                                             : is_of("energy") || is_of("energy_error") ? kPressure
                                             : name.starts_with("momentum_")
                                                 ? kDensity * kSpeed
                                                 : std::optional<Dimension>{};
    if (std::ranges::count(all, name, &Heading::name) > 0) return;
    all.push_back({name, density ? over_mesh(*density, dimensions) : otherwise});
  };
  for (const std::string& name : built_in_columns())
    add(name, name == "time" || name == "dt" ? kTime : kNone);
  for (const HistorySum& sum : problem.output.history_sums)
    all.push_back({sum.name, over_mesh(sum.dimension, dimensions)});
  for (const HistoryExtreme& extreme : problem.output.history_extremes)
    all.push_back({extreme.name, extreme.dimension});
  for (const auto& package : problem.packages) {
    for (const std::string& name : package->history_columns())
      add(name, package->column_dimension());
  }
  return all;
}

HistoryFile::HistoryFile(const std::filesystem::path& path) : path_(path) {
  file_.emplace(path, std::filesystem::exists(path) ? File::Mode::write : File::Mode::create);
  size_ = file_->size();
  std::ifstream text(path);
  std::string header;
  std::getline(text, header);
  columns_ = csv_fields(header);
}

void HistoryFile::append(const std::vector<HistoryColumn>& row) {
  std::map<std::string, double> values;
  for (const HistoryColumn& column : row) {
    const std::string name = csv_field(column.name);
    if (std::ranges::count(columns_, name) == 0) add_column(name);
    values[name] = column.value;
  }
  std::string text = size_ == 0 ? fmt::format("{}\n", fmt::join(columns_, ",")) : "";
  for (const std::string& name : columns_) {
    fmt::format_to(std::back_inserter(text), "{:.17g},", values[name]);
  }
  text.back() = '\n';
  file_->write(size_, std::as_bytes(std::span(text)));
  size_ += text.size();
}

void HistoryFile::add_column(const std::string& name) {
  columns_.push_back(name);
  if (size_ == 0) return;
  std::istringstream lines(read_text(path_));
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    text += fmt::format("{},{}\n", line.substr(0, line.find('\r')), text.empty() ? name : "0");
  }
  replace_text(path_, text);
  file_.emplace(path_, File::Mode::write);
  size_ = text.size();
}

SplitHistory split_history(std::string_view text, std::int64_t last_step, bool step_is_last) {
  // A killed run may have left half a row.
  text = text.substr(0, text.rfind('\n') + 1);
  const std::size_t first_row = text.find('\n') + 1;
  std::size_t cut = first_row;
  std::int64_t last_kept = -1;
  while (cut < text.size()) {
    std::int64_t step = 0;
    const std::size_t column = step_is_last ? text.rfind(',', text.find('\n', cut)) + 1 : cut;
    const auto parsed = std::from_chars(text.data() + column, text.data() + text.size(), step);
    if (parsed.ec != std::errc{} || step > last_step) break;
    last_kept = step;
    cut = text.find('\n', cut) + 1;
  }
  const auto with_header = [&](std::string_view rows) {
    return rows.empty() ? std::string() : std::string(text.substr(0, first_row)).append(rows);
  };
  return {with_header(text.substr(first_row, cut - first_row)), with_header(text.substr(cut)),
          last_kept};
}

}  // namespace dispatch
