#pragma once

#include <span>
#include <vector>

namespace dispatch {

/// What a CoolingCurve borrows, from the loss at each of its nodes.
std::vector<double> cooling_table(std::span<const double> losses);

}  // namespace dispatch
