// A table of numbers in a text file, as people and their programs save it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "physics/input/node.hpp"

namespace dispatch::input {

constexpr std::size_t kMostTableRows = 10'000;

struct TextTable {
  struct Row {
    std::string place;  ///< "file:line".
    std::vector<double> values;
  };

  std::vector<std::string> header;  ///< The words of the last line above the rows, if any.
  std::vector<Row> rows;            ///< All of one length.
  /// The header's place, if it is no comment and differs from a row only in its first column.
  std::optional<std::string> doubtful_header;
};

/// What the user has said about a table.
struct TableChoices {
  std::vector<std::size_t> columns{};  ///< Those that must hold numbers, from 0. If none, all.
  std::optional<std::size_t> skipped_lines{};
  std::size_t most_rows = kMostTableRows;
};

/// `named_by` is the key that gave the path. Throws bad_input.
TextTable read_text_table(const std::filesystem::path& path, const Node& named_by,
                          const TableChoices& choices);

}  // namespace dispatch::input
