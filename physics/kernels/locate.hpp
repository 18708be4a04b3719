// Searches the stored state of patches. Each function writes to the table's rates.
#pragma once

#include "physics/solver.hpp"

namespace dispatch {

/// 1 more than the number of the first cell in which `condition` is true or NaN, or 0 if there is
/// none. The condition's state is the stored one: conserved, with scalars as densities.
void locate_cell(const Job& job, const LoadedFormula& condition, bool uses_state);

/// The number of cells just beyond the patch's share of one side of the box, in which `condition`
/// holds. `side` is 2 * axis for the lower, and one more for the upper.
void count_cells_beyond(const Job& job, int side, const LoadedFormula& condition);

/// The largest size of the field through that share, leaving out the cells in which `except` holds.
void measure_field_through(const Job& job, int side, const LoadedFormula& except);

}  // namespace dispatch
