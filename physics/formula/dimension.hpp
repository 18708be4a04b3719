// Physical dimensions, and the units that may follow a number.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "patches/platform/portable.hpp"

namespace dispatch {

/// Powers of mass, length, time and temperature. A magnetic field has halves.
struct Dimension {
  std::array<double, 4> powers{};

  constexpr Dimension operator*(const Dimension& other) const {
    Dimension product;
    for (int n = 0; n < 4; ++n) product.powers[n] = powers[n] + other.powers[n];
    return product;
  }
  constexpr Dimension to_the(double exponent) const {
    Dimension result;
    for (int n = 0; n < 4; ++n) result.powers[n] = powers[n] * exponent;
    return result;
  }
  constexpr Dimension operator/(const Dimension& other) const { return *this * other.to_the(-1); }
  /// Allows for the rounding of powers such as 1/3.
  bool operator==(const Dimension& other) const;

  /// For messages: "a speed (cm/s)", "a pure number".
  std::string describe() const;
  /// The size in cgs of its unit, given those of the units of mass, length and time.
  double size(const Double3& base_sizes) const;
};

namespace dimension {
constexpr Dimension kNone{}, kMass{{1, 0, 0, 0}}, kLength{{0, 1, 0, 0}}, kTime{{0, 0, 1, 0}},
    kTemperature{{0, 0, 0, 1}};
constexpr Dimension kVolume = kLength.to_the(3), kDensity = kMass / kVolume;
constexpr Dimension kSpeed = kLength / kTime, kEnergy = kMass * kSpeed * kSpeed;
constexpr Dimension kPressure = kEnergy / kVolume, kMagneticField = kPressure.to_the(0.5);
}  // namespace dimension

constexpr double kProtonGrams = 1.67262192369e-24;
constexpr double kBoltzmannErgsPerKelvin = 1.380649e-16;
constexpr double kGravitationInCgs = 6.6743e-8;

struct NamedUnit {
  std::string_view name;
  double size;  ///< In g, cm, s and K, with a field scaled so that its pressure is B^2 / 2.
  Dimension dimension;
};

std::span<const NamedUnit> named_units();
/// Null if there is none. `µ` may stand for `u`.
const NamedUnit* find_unit(std::string_view name);

}  // namespace dispatch
