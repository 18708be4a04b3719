// The picture of a histogram of two values.
#pragma once

#include "io/plot/canvas.hpp"
#include "io/problem.hpp"

namespace dispatch {

/// Both of the histogram's axes have their range. `weights` are those of its bins, the first key
/// fastest.
plot::Canvas draw_phase_diagram(const Histogram& histogram, std::vector<double> weights,
                                const std::optional<Units>& units, const std::string& caption);

}  // namespace dispatch
