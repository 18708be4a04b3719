// What every fuzz target shares. A finding is a sanitizer's report, an exception that the program
// would call an internal error, or a broken promise.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

namespace dispatch::fuzz {

/// Each target defines it.
void read(const std::string& input);

inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

/// The parts of an input, between lines of `%%`. There is at least one.
inline std::vector<std::string> parts_of(std::string_view input) {
  constexpr std::string_view kDivider = "\n%%\n";
  std::vector<std::string> parts;
  for (std::size_t end = input.find(kDivider); end != input.npos; end = input.find(kDivider)) {
    parts.emplace_back(input.substr(0, end));
    input.remove_prefix(end + kDivider.size());
  }
  parts.emplace_back(input);
  return parts;
}

}  // namespace dispatch::fuzz

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers): libFuzzer calls it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  dispatch::fuzz::read({data, data + size});
  return 0;
}
