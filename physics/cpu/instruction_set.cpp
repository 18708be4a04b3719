#include "physics/cpu/instruction_set.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <vector>

#include "patches/platform/error.hpp"

namespace dispatch {
namespace {

#if !DISPATCH_VECTORISE
constexpr std::string_view kCommonName = "scalar";
#elif defined(__AVX512F__)
constexpr std::string_view kCommonName = "avx512";
#elif defined(__AVX2__)
constexpr std::string_view kCommonName = "avx2";
#elif defined(__AVX__)
constexpr std::string_view kCommonName = "avx";
#elif defined(__SSE2__)
constexpr std::string_view kCommonName = "sse2";
#else
constexpr std::string_view kCommonName = "128-bit";
#endif

/// From the narrowest to the widest.
std::vector<SweepCopy> usable_copies() {
  std::vector<SweepCopy> copies{{InstructionSet::common, kCommonName}};
#ifdef DISPATCH_WIDER_SWEEPS
  // These are the features that cmake/sweeps.cmake turns on.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2")) {
    return copies;
  }
  copies.push_back({InstructionSet::avx2, "avx2"});
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512cd")) {
    copies.push_back({InstructionSet::avx512, "avx512"});
  }
#endif
  return copies;
}

}  // namespace

SweepCopy chosen_sweep_copy() {
  const std::vector<SweepCopy> copies = usable_copies();
  const char* wanted = std::getenv("DISPATCH_SIMD");
  if (wanted == nullptr || *wanted == '\0') return copies.back();
  std::vector<std::string_view> names;
  for (const SweepCopy& copy : copies) {
    if (copy.name == wanted) return copy;
    names.push_back(copy.name);
  }
  throw Error(Status::bad_input,
              fmt::format("DISPATCH_SIMD = {}, but on this processor this build offers only {}.",
                          wanted, fmt::join(names, ", ")));
}

}  // namespace dispatch
