#include "patches/platform/exact_sum.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "patches/platform/ranks.hpp"

namespace dispatch {
namespace {

constexpr std::int64_t kDigitMask = 0xffffffff;
constexpr int kLeastExponent = -1074;

/// Leaves every digit but the last in [0, 2^32); the last then has the sign of the number.
void carry(std::span<std::int64_t> digits) {
  for (std::size_t n = 0; n + 1 < digits.size(); ++n) {
    digits[n + 1] += digits[n] >> 32;
    digits[n] &= kDigitMask;
  }
}

}  // namespace

void ExactSum::add(double value) {
  if (!std::isfinite(value)) {
    ++digits_.back();
    return;
  }
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const int exponent = static_cast<int>(bits >> 52 & 0x7ff);
  const std::uint64_t implicit_one = std::uint64_t{1} << 52;
  const std::uint64_t mantissa = (bits & (implicit_one - 1)) | (exponent > 0 ? implicit_one : 0);
  const int position = std::max(exponent - 1, 0);
  const __uint128_t shifted = static_cast<__uint128_t>(mantissa) << position % 32;
  for (int n = 0; n < 3; ++n) {
    const auto digit = static_cast<std::int64_t>(shifted >> 32 * n & kDigitMask);
    digits_[position / 32 + n] += value < 0 ? -digit : digit;
  }
}

void ExactSum::combine_ranks() { ranks::reduce<std::int64_t>(digits_, ranks::Reduction::sum); }

double ExactSum::value() const {
  if (digits_.back() > 0) return std::numeric_limits<double>::quiet_NaN();
  auto copy = digits_;
  const std::span digits(copy.data(), kDigits);
  carry(digits);
  const bool negative = digits.back() < 0;
  if (negative) {
    for (std::int64_t& digit : digits) digit = -digit;
    carry(digits);
  }
  long double size = 0;
  for (int n = 0; n < kDigits; ++n) {
    size += std::ldexp(static_cast<long double>(digits[n]), 32 * n + kLeastExponent);
  }
  return static_cast<double>(negative ? -size : size);
}

}  // namespace dispatch
