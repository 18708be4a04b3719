// A dataset with one row for each patch, of which a rank writes its own.
#pragma once

#include <cstdint>
#include <span>

#include "io/files/file.hpp"

namespace dispatch {

struct RowDataset {
  std::uint64_t offset = 0;  ///< Of row 0 in the file.
  std::size_t row_bytes = 0;

  /// Puts the rows in `values` at the places `rows`, with one call for each consecutive run.
  void write(const File& file, std::span<const int> rows, std::span<const std::byte> values) const {
    for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
      end = first + 1;
      while (end < rows.size() && rows[end] == rows[end - 1] + 1) ++end;
      file.write(offset + rows[first] * row_bytes,
                 values.subspan(first * row_bytes, (end - first) * row_bytes));
    }
  }
};

}  // namespace dispatch
