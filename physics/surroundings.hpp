// What acts on the gas from outside while the solver advances it. Formulas may use t.
#pragma once

#include <optional>

#include "physics/formula/formula.hpp"

namespace dispatch {

/// Gas given beyond one side of the box.
struct Inflow {
  std::vector<Formula> variables;  ///< One for each of the solver's, scalars included.
  Formula where;                   ///< Where this is 0, the domain's boundary holds instead.
};

struct Surroundings {
  std::optional<std::array<Formula, 3>> gravity;  ///< The acceleration.
  /// By axis, then lower and upper side.
  std::array<std::array<std::optional<Inflow>, 2>, 3> inflows;
};

}  // namespace dispatch
