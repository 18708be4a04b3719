// `tables`.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/problem/sections.hpp"
#include "physics/input/embedded_table.hpp"

namespace dispatch::input {
namespace {

const Node& rows_of(const Section& table, const FormulaScope& constants,
                    const std::filesystem::path& problem_file) {
  Node* file = table.find("file");
  if ((file == nullptr) == (table.find("rows") == nullptr)) {
    refuse(table.node(), "it needs either `file` or `rows`, and not both.");
  }
  if (file != nullptr) {
    embed_table(table, *file, {"argument", "value"}, constants, problem_file);
    file->key = "rows";
  }
  refuse_idle_table_keys(table, "file");
  const Node& rows = *table.find("rows");
  if (rows.kind != Node::Kind::list || rows.children.size() < 2 ||
      rows.children.size() > kMostTableRows) {
    refuse(rows, fmt::format("it must list 2 to {} rows like [0.5, 1].", kMostTableRows));
  }
  return rows;
}

/// In rising order of the argument.
std::vector<std::array<double, 2>> read_rows(const Node& list, const std::array<double, 2>& units,
                                             bool logarithmic, const FormulaScope& constants) {
  std::vector<std::array<double, 2>> rows;
  for (const Node& node : list.children) {
    const auto cells = read_list(node, 2, "an argument and a value");
    std::array<double, 2> row{};
    for (int column = 0; column < 2; ++column) {
      row[column] = units[column] * read_number(*cells[column], constants, dimension::kNone);
      if (logarithmic && !(row[column] > 0)) {
        refuse(node, "power laws can join only positive numbers. Set `interpolation: linear`.");
      }
      if (logarithmic) row[column] = std::log(row[column]);
    }
    if (!rows.empty() && row == rows.back()) continue;
    const bool rises = rows.empty() || (rows.size() == 1 ? row : rows[1]) > rows[0];
    if (!rows.empty() && (row[0] == rows.back()[0] || (row[0] > rows.back()[0]) != rises)) {
      refuse(node,
             "the table is not sorted there. Its arguments must rise, or fall, from each row to "
             "the next.");
    }
    rows.push_back(row);
  }
  if (rows.size() < 2) refuse(list, "a table needs 2 or more different rows.");
  std::ranges::sort(rows);
  return rows;
}

NamedTable read_table(const Section& table, const FormulaScope& constants,
                      const std::filesystem::path& problem_file) {
  const Node& rows = rows_of(table, constants, problem_file);
  NamedTable named{.logarithmic = read_choice(table.get("interpolation")) == 1};
  const auto units = read_list(table.get_list("units", 2), 2, "as in [1 kpc, 1 g/cm^3]");
  named.argument = read_quantity(*units[0], constants).dimension;
  named.value = read_quantity(*units[1], constants).dimension;
  named.rows = make_table(
      read_rows(rows, {read_positive(*units[0], constants), read_positive(*units[1], constants)},
                named.logarithmic, constants));
  return named;
}

}  // namespace

ProblemKeys table_keys() {
  return {
      Key("tables", map_of(Type::section), "Functions of one argument, for any formula."),
      Key("tables.*", Type::section, "One table, under the name of its function."),
      Key("tables.*.file", Type::path, "A text file with a row for each argument and its value."),
      Key("tables.*.rows", list_of(Type::pair, 2, kMostTableRows),
          "In place of `file`, the rows themselves."),
      Key("tables.*.columns", list_of(Type::count, 2, 2),
          "The file's columns of the argument and the value, from 1."),
      Key("tables.*.skip_lines", Type::count,
          "The number of lines to skip at the top of the file."),
      Key("tables.*.units", list_of(Type::number, 2, 2), "Those of the argument and the value.")
          .in_any_units()
          .by_default("1"),
      Key("tables.*.interpolation", Type::word, "What joins the rows.")
          .one_of({"linear", "power_law"})
          .by_default("linear"),
  };
}

void read_tables(const Section& tables, const std::filesystem::path& problem_file,
                 FormulaScope& constants) {
  for (Node& table : tables.node().children) {
    if (!is_name(table.key)) {
      refuse(table, "a table's name has only letters, digits and _, with no digit first.");
    }
    constants.tables.emplace(table.key, read_table(Section(table), constants, problem_file));
  }
}

}  // namespace dispatch::input
