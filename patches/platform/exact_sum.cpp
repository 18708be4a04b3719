#include "patches/platform/exact_sum.hpp"

#include <cmath>
#include <limits>
#include <span>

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
