#include "physics/input/text_table.hpp"

#include <fmt/format.h>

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
  constexpr std::size_t kMostBytes = std::size_t{32} << 20;
  std::ifstream stream(path, std::ios::binary);
  std::string text;
  for (std::string piece(65536, '\0'); stream.good() && text.size() <= kMostBytes;) {
    text.append(piece, 0, stream.read(piece.data(), std::ssize(piece)).gcount());
  }
  if (!stream.is_open() || stream.bad()) {
    refuse(named_by, fmt::format("{} cannot be read: {}.", path.string(),
                                 std::generic_category().message(errno)));
  }
  if (text.size() > kMostBytes) refuse(named_by, "that is over 32 MiB, too large for a table.");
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

/// Columns that are not `wanted` may hold anything, and count as NaN.
void add_row(TextTable& table, const std::vector<std::string>& fields, const std::string& place,
             const TableChoices& choices) {
  const std::vector<std::size_t>& wanted = choices.columns;
  if (table.rows.size() == choices.most_rows) {
    fail(place, fmt::format("a table may have {} rows. Thin it out.", choices.most_rows));
  }
  if (!table.rows.empty() && fields.size() != table.rows[0].values.size()) {
    fail(place, fmt::format("this row has {} values, but the first has {}.", fields.size(),
                            table.rows[0].values.size()));
  }
  TextTable::Row& row = table.rows.emplace_back(TextTable::Row{place, {}});
  for (const std::string& field : fields) {
    const std::optional<double> value = as_number(field);
    if (!value && (wanted.empty() || std::ranges::count(wanted, row.values.size()) > 0)) {
      fail(place, fmt::format("`{}` is not a number. Start a comment with #, skip the lines above "
                              "the rows with `skip_lines`, or pass over a column with `columns`.",
                              excerpt(field)));
    }
    row.values.push_back(value.value_or(std::numeric_limits<double>::quiet_NaN()));
  }
}

std::string without_comment(const std::string& line) {
  return line.substr(0, std::min(line.find_first_of("#%!"), line.find("//")));
}

/// Journals rule off their description of the columns, in which lines begin with numbers.
/// Returns the lines up to the last rule that has no row above it.
std::size_t ruled_off_lines(std::span<const std::string> lines, const TableChoices& choices) {
  std::size_t count = 0;
  for (std::size_t n = 0; n < lines.size(); ++n) {
    const std::vector<std::string> fields = split_fields(without_comment(lines[n]));
    const auto is_number = [&](std::size_t column) {
      return column < fields.size() && as_number(fields[column]).has_value();
    };
    const bool is_row = choices.columns.empty() ? is_number(0) && is_number(1)
                                                : std::ranges::all_of(choices.columns, is_number);
    if (is_row) break;
    const bool is_rule = fields.size() == 1 && fields[0].size() >= 4 &&
                         fields[0].find_first_not_of("-=") == std::string::npos;
    if (is_rule) count = n + 1;
  }
  return count;
}

}  // namespace

TextTable read_text_table(const std::filesystem::path& path, const Node& named_by,
                          const TableChoices& choices) {
  std::istringstream text(read_all(path, named_by));
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  const std::size_t skipped =
      std::min(lines.size(), choices.skipped_lines.value_or(ruled_off_lines(lines, choices)));
  const bool labelled =
      !choices.columns.empty() &&
      std::ranges::none_of(std::span(lines).subspan(skipped), [](const std::string& line) {
        const std::vector<std::string> fields = split_fields(without_comment(line));
        return fields.size() > 1 && as_number(fields[0]);
      });
  // Rows begin with a number, unless the first column is one of labels.
  const auto begins_row = [&](const std::vector<std::string>& fields) {
    const std::size_t first = labelled ? std::ranges::min(choices.columns) : 0;
    return first < fields.size() && begins_like_a_number(fields[first]);
  };

  TextTable table;
  std::string header_data;  // Without its comment.
  std::string header_place;
  for (std::size_t n = 0; n < lines.size(); ++n) {
    const std::string& line = lines[n];
    const std::string place = fmt::format("{}:{}", path.string(), n + 1);
    if (n < skipped && choices.skipped_lines) continue;
    refuse_spreadsheet_errors(line, place);
    const std::string data = without_comment(line);
    const std::vector<std::string> fields = split_fields(data);
    if (n >= skipped && !fields.empty() && (!table.rows.empty() || begins_row(fields))) {
      if (has_empty_field(data)) fail(place, "a value is missing from this row.");
      add_row(table, fields, place, choices);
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
