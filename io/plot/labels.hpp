// Puts what a picture shows into the units that a reader expects.
#pragma once

#include <fmt/format.h>

#include "io/analysis_settings.hpp"
#include "io/units.hpp"

namespace dispatch::plot {

/// Changes nothing if the run has no units. `size` is typical of the values.
inline Conversion shown_in(const std::optional<Units>& units, const Dimension& dimension,
                           double size = 1) {
  return units ? units->to_customary(dimension, size) : Conversion{};
}

inline Range converted(const Range& range, const Conversion& conversion) {
  return {range.least * conversion.factor, range.largest * conversion.factor};
}

/// "name = value unit".
inline std::string stated(const std::string& name, double value, const Conversion& conversion) {
  return fmt::format("{} = {:.6g}{}{}", name, value * conversion.factor,
                     conversion.unit.empty() ? "" : " ", conversion.unit);
}

}  // namespace dispatch::plot
