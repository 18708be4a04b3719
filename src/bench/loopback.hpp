#pragma once

#include "src/bench/report.hpp"
#include "src/bench/study.hpp"

namespace dispatch::bench {

/// Adds to the halo study whole runs on a single rank that sends its periodic borders to itself,
/// beside the same without messages, and the efficiency on many GPUs that is modelled from them.
void time_loopback(const Context& context, Report& report, plot::BarChart& chart);

}  // namespace dispatch::bench
