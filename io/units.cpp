#include "io/units.hpp"

#include <fmt/format.h>

#include <cmath>
#include <vector>

namespace dispatch {
namespace {

/// "g/cm^3", after a leading unit that may be empty.
std::string in_cgs(std::string text, const Dimension& dimension) {
  for (const double sign : {1, -1}) {
    for (int n = 0; n < 4; ++n) {
      const double power = sign * dimension.powers[n];
      if (power < 1e-9) continue;
      text += sign < 0 ? (text.empty() ? "1/" : "/") : (text.empty() ? "" : "*");
      text += std::array{"g", "cm", "s", "K"}[n];
      if (std::abs(power - 1) > 1e-9) text += fmt::format("^{:.15g}", power);
    }
  }
  return text;
}

std::vector<std::string_view> customary_names(const Dimension& dimension) {
  if (dimension == dimension::kLength) return {"cm", "km", "au", "pc", "kpc", "Mpc"};
  if (dimension == dimension::kTime) return {"s", "day", "yr", "kyr", "Myr", "Gyr"};
  if (dimension == dimension::kMass) return {"g", "Msun"};
  return {};
}

}  // namespace

std::string Conversion::label(const std::string& what) const {
  return unit.empty() ? what : fmt::format("{} [{}]", what, unit);
}

std::string Conversion::for_unyt() const {
  if (unit.empty()) return "dimensionless";
  std::string text = factor == 1 ? "" : fmt::format("{}*", factor);
  for (const char letter : unit) text += letter == '^' ? "**" : std::string(1, letter);
  return text;
}

Conversion Units::to_cgs(const Dimension& dimension) const {
  const double size = dimension.size({mass, length, time});
  const auto [of_mass, of_length, of_time, of_temperature] = dimension.powers;
  if (of_mass == 0.5 && of_time == -1) {
    return {in_cgs("G", dimension / dimension::kMagneticField), size / find_unit("G")->size};
  }
  // Such as an energy, a pressure or a power.
  if (of_mass == 1 && of_time <= -2) {
    return {in_cgs("erg", dimension / dimension::kEnergy), size};
  }
  return {in_cgs("", dimension), size};
}

Conversion Units::to_customary(const Dimension& dimension, double size) const {
  const Conversion cgs = to_cgs(dimension);
  if (dimension == dimension::kSpeed) return {"km/s", cgs.factor / find_unit("km")->size};
  Conversion best = cgs;
  for (const std::string_view name : customary_names(dimension)) {
    const double factor = cgs.factor / find_unit(name)->size;
    if (std::abs(size) * factor >= 0.3) best = {std::string(name), factor};
  }
  return best;
}

std::string units_text(const std::optional<Units>& units) {
  if (!units) return "none";
  return fmt::format("{{length: {} cm, time: {} s, mass: {} g}}", units->length, units->time,
                     units->mass);
}

}  // namespace dispatch
