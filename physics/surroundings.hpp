// What acts on the gas from outside while the solver advances it. Formulas may use t.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "physics/formula/formula.hpp"

namespace dispatch {

/// Gas given beyond one side of the box.
struct Inflow {
  std::vector<Formula> variables;  ///< One for each of the solver's, scalars included.
  Formula where;                   ///< Where this is 0, the domain's boundary holds instead.
};

struct Surroundings {
  /// By axis, then lower and upper side.
  std::array<std::array<std::optional<Inflow>, 2>, 3> inflows;

  bool has_inflows() const {
    return std::ranges::any_of(inflows, [](const auto& sides) { return sides[0] || sides[1]; });
  }
};

/// For a message. `side` is 2 * axis for the lower, and one more for the upper.
inline std::string describe_side(int side) {
  return std::string(side % 2 == 0 ? "the lower" : "the upper") + " side of mesh.boundary." +
         "xyz"[side / 2];
}

}  // namespace dispatch
