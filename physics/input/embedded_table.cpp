#include "physics/input/embedded_table.hpp"

#include <fmt/format.h>

#include <cmath>

namespace dispatch::input {
namespace {

std::vector<const Node*> column_numbers(const Node& columns, const TableColumns& meaning) {
  return read_list(
      columns, 2,
      fmt::format("the columns of the {} and the {}, from 1", meaning.first, meaning.second));
}

TableChoices read_choices(const Section& section, const TableColumns& meaning,
                          const FormulaScope& constants) {
  TableChoices choices;
  if (const Node* lines = section.find("skip_lines")) {
    choices.skipped_lines = read_count(*lines, constants, 0);
  }
  if (const Node* columns = section.find("columns")) {
    for (const Node* number : column_numbers(*columns, meaning)) {
      choices.columns.push_back(read_count(*number, constants, 1) - 1);
    }
  }
  return choices;
}

/// From 0.
std::array<std::size_t, 2> choose_columns(const Section& section, const TextTable& table,
                                          const TableColumns& meaning,
                                          const FormulaScope& constants) {
  const auto& [first, second, names_first] = meaning;
  const auto width = std::ssize(table.rows[0].values);
  if (width < 2)
    fail(table.rows[0].place, fmt::format("a row needs the {} and the {}.", first, second));
  if (const Node* given = section.find("columns")) {
    const auto numbers = column_numbers(*given, meaning);
    const std::size_t one = read_count(*numbers[0], constants, 1, width) - 1;
    const std::size_t other = read_count(*numbers[1], constants, 1, width) - 1;
    if (one == other)
      refuse(*given, fmt::format("the {} and the {} need a column each.", first, second));
    return {one, other};
  }
  if (width > 2) {
    fail(table.rows[0].place,
         fmt::format("the table has {} columns. Choose the {}'s and the {}'s, as in "
                     "`{}.columns: [1, 2]`.",
                     width, first, second, section.node().path));
  }
  const std::vector<std::string>& header = table.header;
  const bool swapped = header.size() == 2 && names_first(header[1]) && !names_first(header[0]);
  return {swapped ? 1U : 0U, swapped ? 0U : 1U};
}

}  // namespace

void embed_table(const Section& section, Node& file, const TableColumns& meaning,
                 const FormulaScope& constants, const std::filesystem::path& problem_file) {
  const TextTable table = read_text_table(read_path(file, problem_file), file,
                                          read_choices(section, meaning, constants));
  // Columns may be headed by numbers, such as metallicities.
  if (table.doubtful_header && !meaning.names_first(table.header[0])) {
    fail(*table.doubtful_header,
         fmt::format("`{}` is not a number. If this line is no row, start it with #.",
                     excerpt(table.header[0])));
  }
  if (table.rows.size() < 2) {
    refuse(file, fmt::format("a table needs 2 or more rows of numbers, and that has {}.",
                             table.rows.size()));
  }
  const std::array<std::size_t, 2> columns = choose_columns(section, table, meaning, constants);
  file.kind = Node::Kind::list;
  file.text.clear();
  for (const auto& [place, values] : table.rows) {
    Node& row = adopt(file, {.kind = Node::Kind::list, .place = place});
    for (const std::size_t column : columns) {
      if (!std::isfinite(values[column])) {
        fail(place,
             fmt::format("column {} is {}, but must be finite.", column + 1, values[column]));
      }
      adopt(row,
            {.kind = Node::Kind::scalar, .place = place, .text = fmt::to_string(values[column])});
    }
  }
  section.node().children.remove_if(
      [](const Node& child) { return child.key == "columns" || child.key == "skip_lines"; });
}

void refuse_idle_table_keys(const Section& section, std::string_view key) {
  for (const char* name : {"columns", "skip_lines"}) {
    if (const Node* idle = section.find(name))
      refuse(*idle, fmt::format("it has no effect unless `{}` names a file.", key));
  }
}

}  // namespace dispatch::input
