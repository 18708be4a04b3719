#pragma once

#include <array>
#include <cstdint>

namespace dispatch {

/// Adds doubles as integers, without rounding, so that their order cannot matter.
class ExactSum {
 public:
  void add(double value);
  /// Collective: replaces each rank's sum by that of all ranks.
  void combine_ranks();
  /// NaN if a term was not finite.
  double value() const;

 private:
  // Base 2^32 digits of the sum in units of the least double. Each has room for 2^31 terms.
  // The last entry counts the terms that were not finite.
  static constexpr int kDigits = 68;
  std::array<std::int64_t, kDigits + 1> digits_{};
};

}  // namespace dispatch
