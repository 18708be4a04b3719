#pragma once

#include <cstring>

#include "patches/platform/team.hpp"

namespace dispatch {

/// Adds doubles as integers, without rounding, so that their order cannot matter.
class ExactSum {
 public:
  void add(double value) {
    split(value, [&](int place, std::int64_t digit) { digits_[place] += digit; });
  }
  HOST_DEVICE void add_atomically(double value) {
    split(value, [&](int place, std::int64_t digit) { count_up(&digits_[place], digit); });
  }
  bool operator==(const ExactSum&) const = default;
  /// NaN if a term was not finite.
  double value() const;

 private:
  friend class Poll;

  template <class Add>
  HOST_DEVICE static void split(double value, const Add& add_digit) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    const int exponent = static_cast<int>(bits >> 52 & 0x7ff);
    if (exponent == 0x7ff) return add_digit(kDigits, 1);
    const std::uint64_t implicit_one = std::uint64_t{1} << 52;
    const std::uint64_t mantissa = (bits & (implicit_one - 1)) | (exponent > 0 ? implicit_one : 0);
    const int position = exponent > 0 ? exponent - 1 : 0;
    const __uint128_t shifted = static_cast<__uint128_t>(mantissa) << position % 32;
    for (int n = 0; n < 3; ++n) {
      const auto digit = static_cast<std::int64_t>(static_cast<std::uint32_t>(shifted >> 32 * n));
      add_digit(position / 32 + n, value < 0 ? -digit : digit);
    }
  }

  // Base 2^32 digits of the sum in units of the least double. Each has room for 2^31 terms.
  // The last entry counts the terms that were not finite.
  static constexpr int kDigits = 68;
  std::array<std::int64_t, kDigits + 1> digits_{};
};

}  // namespace dispatch
