// How fast the rates of a source answer to what they do to the gas, as a drag or a thermostat does.
#pragma once

#include "physics/sources/settings.hpp"

namespace dispatch {

/// Per unit time, if the rates are per unit volume; 0 outside the region. There is none if it would
/// be too long to evaluate.
std::optional<Formula> stiffness_of(const Source& source, double gamma);

}  // namespace dispatch
