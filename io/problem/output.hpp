// What the readers of the `output` section share.
#pragma once

#include "io/problem/sections.hpp"

namespace dispatch::input {

/// The time between two files of a series.
double read_interval(const Node& every, const FormulaScope& constants, const Problem& problem);

/// `images`, `histograms`, `profiles` and `spectra`. Needs the snapshots' interval.
void read_analyses(const Section& output, const FormulaScope& constants, Problem& problem);

}  // namespace dispatch::input
