#include "io/files/names.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <utility>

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

std::string AnalysisFile::name(const std::string& run) const {
  return NumberedName{fmt::format("{}_{}_", run, series), suffix}(number);
}

std::optional<AnalysisFile> AnalysisFile::from_name(const std::string& run, std::string_view file) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kKinds{
      {{"slice", kPictureSuffix},
       {"slice", kArraySuffix},
       {"projection", kPictureSuffix},
       {"projection", kArraySuffix},
       {"histogram", kTableSuffix},
       {"histogram", kPictureSuffix},
       {"profile", kTableSuffix},
       {"spectrum", kTableSuffix}}};
  const std::string prefix(file.substr(0, file.rfind('_') + 1));
  for (const auto& [kind, suffix] : kKinds) {
    const std::string start = fmt::format("{}_{}_", run, kind);
    if (!prefix.starts_with(start) || prefix == start) continue;
    if (const std::optional<int> number =
            NumberedName{prefix, std::string(suffix)}.number_of(file)) {
      return AnalysisFile{prefix.substr(run.size() + 1, prefix.size() - run.size() - 2), *number,
                          std::string(suffix)};
    }
  }
  return {};
}

}  // namespace dispatch
