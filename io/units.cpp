#include "io/units.hpp"

#include <fmt/format.h>

namespace dispatch {

std::string units_text(const std::optional<Units>& units) {
  if (!units) return "none";
  return fmt::format("{{length: {} cm, time: {} s, mass: {} g}}", units->length, units->time,
                     units->mass);
}

}  // namespace dispatch
