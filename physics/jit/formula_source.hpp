#pragma once

#include <span>
#include <string>

#include "physics/formula/graph.hpp"

namespace dispatch {

/// CUDA source that defines `compiled_formulas(set, point)` and `compiled_count(set)`. It holds
/// only numbers and the names of steps, and none of the user's text.
std::string formula_source(std::span<const FormulaGraph* const> sets);

}  // namespace dispatch
