#include "physics/formula/dimension.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "physics/formula/tokens.hpp"

namespace dispatch {
namespace {

using namespace dimension;

constexpr double kAstronomicalUnit = 1.495978707e13;
constexpr double kParsec = kAstronomicalUnit * 648000 / std::numbers::pi;
constexpr double kYear = 365.25 * 86400;
constexpr double kElectronVolt = 1.602176634e-12;
constexpr double kGauss = std::numbers::inv_sqrtpi / 2;  // 1 / sqrt(4 pi)

// clang-format off
constexpr auto kUnits = std::to_array<NamedUnit>({
    {"g", 1, kMass}, {"kg", 1e3, kMass}, {"mp", kProtonGrams, kMass}, {"Msun", 1.98841e33, kMass},
    {"cm", 1, kLength}, {"um", 1e-4, kLength}, {"mm", 0.1, kLength}, {"m", 1e2, kLength},
    {"km", 1e5, kLength}, {"Mm", 1e8, kLength}, {"Rsun", 6.957e10, kLength},
    {"au", kAstronomicalUnit, kLength}, {"pc", kParsec, kLength}, {"kpc", 1e3 * kParsec, kLength},
    {"Mpc", 1e6 * kParsec, kLength},
    {"s", 1, kTime}, {"ns", 1e-9, kTime}, {"us", 1e-6, kTime}, {"ms", 1e-3, kTime},
    {"hr", 3600, kTime}, {"day", 86400, kTime}, {"yr", kYear, kTime}, {"kyr", 1e3 * kYear, kTime},
    {"Myr", 1e6 * kYear, kTime}, {"Gyr", 1e9 * kYear, kTime},
    {"K", 1, kTemperature}, {"kB", kBoltzmannErgsPerKelvin, kEnergy / kTemperature},
    {"erg", 1, kEnergy}, {"J", 1e7, kEnergy}, {"eV", kElectronVolt, kEnergy},
    {"keV", 1e3 * kElectronVolt, kEnergy},
    {"W", 1e7, kEnergy / kTime}, {"Lsun", 3.828e33, kEnergy / kTime},
    {"dyn", 1, kEnergy / kLength}, {"Pa", 10, kPressure}, {"bar", 1e6, kPressure},
    {"G", kGauss, kMagneticField}, {"mG", 1e-3 * kGauss, kMagneticField},
    {"uG", 1e-6 * kGauss, kMagneticField}, {"nG", 1e-9 * kGauss, kMagneticField},
    {"T", 1e4 * kGauss, kMagneticField}, {"nT", 1e-5 * kGauss, kMagneticField}});

constexpr auto kDescriptions = std::to_array<std::pair<Dimension, std::string_view>>({
    {kNone, "a pure number"}, {kMass, "a mass (g)"}, {kLength, "a length (cm)"},
    {kTime, "a time (s)"}, {kTemperature, "a temperature (K)"}, {kSpeed, "a speed (cm/s)"},
    {kSpeed / kTime, "an acceleration (cm/s^2)"}, {kEnergy, "an energy (erg)"},
    {kDensity, "a mass density (g/cm^3 or mp/cm^3)"},
    {kNone / kVolume, "a number density (cm^-3)"},
    {kPressure, "a pressure (erg/cm^3 or kB*K/cm^3)"}, {kMagneticField, "a magnetic field (G)"},
    {kMagneticField * kLength, "a vector potential (G*cm)"}, {kEnergy / kTime, "a power (erg/s)"},
    {kSpeed * kSpeed, "an energy per mass (cm^2/s^2)"}, {kNone / kTime, "a frequency (s^-1)"},
    {kSpeed * kLength, "a diffusivity (cm^2/s)"}, {kMass / kTime, "a mass per time (g/s)"},
    {kEnergy / kTime / kLength / kTemperature, "a conductivity (erg/s/cm/K)"},
    {kDensity / kTime, "a mass per volume and time (g/cm^3/s)"},
    {kPressure / kTime, "a power per volume (erg/cm^3/s)"},
    {kEnergy / kTime / kMass, "a power per mass (erg/g/s)"},
    {kEnergy / kTime * kVolume, "a cooling coefficient (erg*cm^3/s)"}});
// clang-format on

constexpr double kTolerance = 1e-9;

}  // namespace

bool Dimension::operator==(const Dimension& other) const {
  return std::ranges::equal(powers, other.powers,
                            [](double a, double b) { return std::abs(a - b) < kTolerance; });
}

std::string Dimension::describe() const {
  for (const auto& [known, description] : kDescriptions) {
    if (known == *this) return std::string(description);
  }
  std::string text = "a quantity in";
  for (int n = 0; n < 4; ++n) {
    if (std::abs(powers[n]) < kTolerance) continue;
    text += fmt::format(" {}", std::array{"g", "cm", "s", "K"}[n]);
    if (powers[n] != 1) text += fmt::format("^{:g}", powers[n]);
  }
  return text;
}

double Dimension::size(const Double3& base_sizes) const {
  double product = 1;
  for (int n = 0; n < 3; ++n) product *= std::pow(base_sizes[n], powers[n]);
  return product;
}

std::span<const NamedUnit> named_units() { return kUnits; }

const NamedUnit* find_unit(std::string_view name) {
  const std::size_t micro = micro_sign_bytes(name);
  const std::string plain = (micro > 0 ? "u" : "") + std::string(name.substr(micro));
  const auto* found = std::ranges::find(kUnits, plain, &NamedUnit::name);
  return found == kUnits.end() ? nullptr : found;
}

}  // namespace dispatch
