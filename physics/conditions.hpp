// What the user's formulas say about the initial state and about where to refine.
#pragma once

#include <vector>

#include "physics/formula/formula.hpp"

namespace dispatch {

/// Formulas in x, y, z and r, with `initial.regions` already folded in.
struct InitialState {
  std::vector<Formula> variables;  ///< One for each of the model's, then the scalars.
  std::array<Formula, 3> vector_potential;
  /// Whether the patches already hold primitive variables from a file. The formulas then see those
  /// as the state, and their field is added to the file's.
  bool preloaded = false;
};

struct Criterion {
  Formula value;      ///< May use the state.
  bool jump = false;  ///< Test |gradient| dx / (|value| + scale) instead of the value itself.
  double scale = 0;
  double refine_above = 0;
  double coarsen_below = 0;
  int max_level = 0;
};

}  // namespace dispatch
