#include "io/files/names.hpp"

#include <fmt/core.h>

#include <charconv>

namespace dispatch {

std::string NumberedName::operator()(int number) const {
  return fmt::format("{}{:04}{}", prefix, number, suffix);
}

std::optional<int> NumberedName::number_of(std::string_view file) const {
  if (!file.starts_with(prefix)) return {};
  int number = -1;
  std::from_chars(file.data() + prefix.size(), file.data() + file.size(), number);
  if (number < 0 || (*this)(number) != file) return {};
  return number;
}

}  // namespace dispatch
