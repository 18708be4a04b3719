// What the readers of the `output` section share.
#pragma once

#include "io/problem/sections.hpp"

namespace dispatch::input {

/// The time between two files of a series.
double read_interval(const Node& every, const FormulaScope& constants, const Problem& problem);

/// Refuses anything but a map of up to `most` formulas.
void require_formulas(const Node& map, std::size_t most, const char* example);

/// `images`, `histograms`, `profiles` and `spectra`. Needs the snapshots' interval.
void read_analyses(const Section& output, const FormulaScope& constants, Problem& problem);

}  // namespace dispatch::input
