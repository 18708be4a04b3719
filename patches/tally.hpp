#pragma once

#include <bit>

#include "patches/platform/exact_sum.hpp"

namespace dispatch {

/// What kernels have added to the gas outside the conservation laws, or through open sides.
template <class Number>
struct Unconserved {
  Number floor_mass{}, floor_energy{};
  Number gravity_energy{};        ///< All of gravity's work.
  Number gravity_energy_error{};  ///< The part of it beyond that on the mass that has moved.
  Number boundary_mass{}, boundary_energy{};

  /// Calls `body` with each amount and its like in `other`.
  template <class Other, class Body>
  HOST_DEVICE void pair_with(Other& other, const Body& body) {
    body(floor_mass, other.floor_mass);
    body(floor_energy, other.floor_energy);
    body(gravity_energy, other.gravity_energy);
    body(gravity_energy_error, other.gravity_energy_error);
    body(boundary_mass, other.boundary_mass);
    body(boundary_energy, other.boundary_energy);
  }
};

/// The patch with the largest of some amounts, which threads may offer in any order.
class LargestPatch {
 public:
  HOST_DEVICE void offer(double amount, int patch) {
    if (!(amount > 0)) return;
    std::uint64_t bits = 0;
    std::memcpy(&bits, &amount, sizeof bits);
    bits = (bits & ~kPatchBits) | static_cast<std::uint32_t>(patch);
    std::memcpy(&amount, &bits, sizeof bits);
    raise_to(&packed_, amount);
  }
  /// To six digits.
  double amount() const { return std::bit_cast<double>(bits() & ~kPatchBits); }
  int patch() const { return static_cast<int>(bits() & kPatchBits); }

 private:
  static constexpr std::uint64_t kPatchBits = 0xffffffff;
  std::uint64_t bits() const { return std::bit_cast<std::uint64_t>(packed_); }

  double packed_ = 0;  ///< The amount, with the patch in place of its last digits.
};

/// What kernels have had to do to keep states admissible. No order of adding changes it.
struct Tally {
  std::int64_t fallbacks = 0;  ///< Cells flattened, corrected or floored.
  Unconserved<ExactSum> added;
  /// The patches in which floors have added the most mass, and the most energy, at once.
  LargestPatch most_mass, most_energy;
};

/// What has been added to one patch's end state in one substep, in case that is cut short.
struct Additions {
  std::int64_t serial = 0;  ///< Of the tick at which the substep began.
  Unconserved<double> added{};
};

}  // namespace dispatch
