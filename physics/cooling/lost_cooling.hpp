#pragma once

#include "physics/package.hpp"

namespace dispatch {

/// Warns if the energy that rounding has `lost` of cooling and heating is notable.
void inspect_lost_cooling(double lost, Precision precision, const Inspection& run);

}  // namespace dispatch
