// A study's table: printed row by row, and saved at the end with its plot.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/plot/charts.hpp"

namespace dispatch::bench {

/// One field of a table. A number that is absent leaves it blank.
struct Entry {
  Entry(std::string words) : text(std::move(words)) {}
  Entry(const char* words) : text(words) {}
  Entry(int count) : text(std::to_string(count)) {}
  Entry(double value);
  Entry(std::optional<double> value) : text(value ? Entry(*value).text : "") {}

  std::string text;
};

class Report {
 public:
  /// Prints the heading. The first column is text, `label_width` wide.
  Report(std::string study, int label_width, const std::vector<Entry>& columns);

  void add(const std::vector<Entry>& row);
  /// Collective. Writes <study>.csv and <study>.png.
  void save(const std::filesystem::path& directory, const plot::Canvas& picture) const;

 private:
  std::string study_;
  std::vector<std::size_t> widths_;
  std::string csv_;
};

}  // namespace dispatch::bench
