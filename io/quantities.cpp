#include "io/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace dispatch {
namespace {

constexpr std::int64_t kMinute = 60, kHour = 60 * kMinute, kDay = 24 * kHour;
constexpr std::string_view kPrefixes = "KMGTP";

/// Removes a number and the separator that follows it from the front of `text`.
std::optional<std::uint32_t> take_field(std::string_view& text, std::string_view separator) {
  std::uint32_t number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string_view rest = text.substr(end - text.data());
  if (failure != std::errc{} || !rest.starts_with(separator)) return {};
  text = rest.substr(separator.size());
  return number;
}

std::optional<double> bytes_per_unit(std::string unit) {
  std::erase(unit, ' ');
  for (char& letter : unit) letter = static_cast<char>(std::toupper(letter));
  if (unit.empty() || unit == "B") return 1;
  const std::size_t prefix = kPrefixes.find(unit.front());
  const std::string rest = unit.substr(1);
  if (prefix == std::string_view::npos || !(rest.empty() || rest == "IB" || rest == "B")) return {};
  return std::pow(rest == "B" ? 1000 : 1024, prefix + 1);
}

}  // namespace

std::string count_text(std::int64_t count) {
  if (count < 1000) return std::to_string(count);
  return fmt::format("{},{:03}", count_text(count / 1000), count % 1000);
}

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  std::size_t prefix = 0;
  double size = static_cast<double>(bytes) / 1024;
  for (; size >= 1024 && prefix + 1 < kPrefixes.size(); ++prefix) size /= 1024;
  return fmt::format("{:.2f} {}iB", size, kPrefixes[prefix]);
}

std::string duration_text(double seconds) {
  const std::int64_t whole = std::llround(std::clamp(seconds, 0.0, 1e12));
  return fmt::format("{}{:02}:{:02}:{:02}", whole < kDay ? "" : fmt::format("{}-", whole / kDay),
                     whole % kDay / kHour, whole % kHour / kMinute, whole % kMinute);
}

std::optional<double> parse_duration(std::string_view text) {
  const std::int64_t days = take_field(text, "-").value_or(0);
  const auto hours = take_field(text, ":");
  const auto minutes = take_field(text, ":");
  const auto seconds = take_field(text, "");
  if (!hours || !minutes || !seconds || !text.empty() || *minutes > 59 || *seconds > 59) return {};
  return static_cast<double>(days * kDay + *hours * kHour + *minutes * kMinute + *seconds);
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  double number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  const std::optional<double> unit = bytes_per_unit(std::string(text.substr(end - text.data())));
  if (!unit || !(number * *unit >= 1 && number * *unit < 0x1p63)) return {};
  return static_cast<std::uint64_t>(number * *unit);
}

}  // namespace dispatch
