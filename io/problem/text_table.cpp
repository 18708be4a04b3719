#include "io/problem/text_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <optional>
#include <span>
#include <sstream>
#include <system_error>

namespace dispatch::input {
namespace {

std::string read_all(const std::filesystem::path& path, const Node& named_by) {
  constexpr std::size_t kMostBytes = std::size_t{16} << 20;
  std::ifstream stream(path, std::ios::binary);
  std::string text;
  for (std::string piece(65536, '\0'); stream.good() && text.size() <= kMostBytes;) {
    text.append(piece, 0, stream.read(piece.data(), std::ssize(piece)).gcount());
  }
  if (!stream.is_open() || stream.bad()) {
    refuse(named_by, fmt::format("{} cannot be read: {}.", path.string(),
                                 std::generic_category().message(errno)));
  }
  if (text.size() > kMostBytes) refuse(named_by, "that is over 16 MiB, too large for a table.");
  if (text.find('\0') != std::string::npos) {
    refuse(named_by, "that is not plain text. Save it as CSV in UTF-8 or ASCII.");
  }
  if (text.starts_with("\uFEFF")) text.erase(0, 3);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

/// Where there are semicolons, a comma is a decimal point.
std::vector<std::string> split_fields(std::string line) {
  if (line.find(';') != std::string::npos) std::ranges::replace(line, ',', '.');
  std::ranges::replace_if(
      line,
      [](char letter) { return std::string_view(",;\"#").find(letter) != std::string_view::npos; },
      ' ');
  std::istringstream stream(line);
  std::vector<std::string> fields;
  for (std::string field; stream >> field;) fields.push_back(field);
  return fields;
}

bool has_empty_field(std::string line) {
  std::erase_if(line, [](char letter) { return letter == ' ' || letter == '\r'; });
  line.erase(line.find_last_not_of(",;\t") + 1);
  return line.starts_with(',') || line.starts_with(';') || line.find(",,") != std::string::npos ||
         line.find(";;") != std::string::npos;
}

/// These would pass for comments.
void refuse_spreadsheet_errors(const std::string& line, const std::string& place) {
  for (const char* error : {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
    if (line.starts_with(error)) fail(place, fmt::format("`{}` is a spreadsheet's error.", error));
  }
}

/// So that a first row with a slip in it does not pass for a header.
bool begins_like_a_number(const std::string& field) {
  const std::size_t first = field.find_first_not_of("+-.");
  return (first <= 2 && field[first] >= '0' && field[first] <= '9') || field == "nan";
}

/// Fortran writes 1.0D+04.
std::optional<double> as_number(std::string field) {
  std::ranges::replace_if(
      field, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
  const char* end = field.data() + field.size();
  double value = 0;
  const auto parsed = std::from_chars(field.data() + (field[0] == '+' ? 1 : 0), end, value);
  if (parsed.ec != std::errc{} || parsed.ptr != end) return std::nullopt;
  return value;
}

/// Whether all that follows the first column is `count` numbers.
bool ends_in_numbers(const std::string& line, std::size_t count) {
  const std::vector<std::string> fields = split_fields(line);
  const std::size_t separator =
      line.find_first_of(line.find(';') == std::string::npos ? ",\t" : ";");
  const std::size_t words =
      separator == std::string::npos ? 1 : split_fields(line.substr(0, separator + 1)).size();
  return count > 0 && fields.size() == words + count &&
         std::ranges::all_of(std::span(fields).last(count),
                             [](const std::string& field) { return as_number(field).has_value(); });
}

void add_row(TextTable& table, const std::vector<std::string>& fields, const std::string& place) {
  if (table.rows.size() == kMostTableRows) {
    fail(place, fmt::format("a table may have {} rows. Thin it out.", kMostTableRows));
  }
  if (!table.rows.empty() && fields.size() != table.rows[0].values.size()) {
    fail(place, fmt::format("this row has {} values, but the first has {}.", fields.size(),
                            table.rows[0].values.size()));
  }
  TextTable::Row& row = table.rows.emplace_back(TextTable::Row{place, {}});
  for (const std::string& field : fields) {
    const std::optional<double> value = as_number(field);
    if (!value)
      fail(place, fmt::format("`{}` is not a number. Start a comment with #.", excerpt(field)));
    row.values.push_back(*value);
  }
}

}  // namespace

TextTable read_text_table(const std::filesystem::path& path, const Node& named_by) {
  std::istringstream lines(read_all(path, named_by));
  TextTable table;
  std::string header_data;  // Without its comment.
  std::string header_place;
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    const std::string place = fmt::format("{}:{}", path.string(), ++number);
    refuse_spreadsheet_errors(line, place);
    const std::string data = line.substr(0, std::min(line.find_first_of("#%!"), line.find("//")));
    const std::vector<std::string> fields = split_fields(data);
    if (!fields.empty() && (!table.rows.empty() || begins_like_a_number(fields[0]))) {
      if (has_empty_field(data)) fail(place, "a value is missing from this row.");
      add_row(table, fields, place);
    } else if (table.rows.empty() && !split_fields(line).empty()) {
      table.header = split_fields(line);
      header_data = data;
      header_place = place;
    }
  }
  if (!table.rows.empty() && ends_in_numbers(header_data, table.rows[0].values.size() - 1)) {
    table.doubtful_header = header_place;
  }
  return table;
}

}  // namespace dispatch::input
