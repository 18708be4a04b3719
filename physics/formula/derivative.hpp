#pragma once

#include <optional>

#include "physics/formula/formula.hpp"

namespace dispatch {

/// Along x, y or z, by the rules of calculus. A jump, as of `if` or `floor`, adds nothing. There is
/// none if it would be too long or too deep to evaluate.
std::optional<Formula> derivative(const Formula& formula, int axis);
/// The same by a variable of the state.
std::optional<Formula> derivative_by_state(const Formula& formula, int variable);

}  // namespace dispatch
