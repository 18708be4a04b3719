// What the names in a formula stand for.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "physics/formula/formula.hpp"
#include "physics/formula/tokens.hpp"

namespace dispatch {

/// What has a meaning where a formula is used. By default it must come to a single number.
struct FormulaScope {
  std::map<std::string, double, std::less<>> constants;  ///< They shadow built-in names.
  int dimensions = 0;              ///< Allows that many of x, y and z, and `r` and `noise`.
  bool time = false;               ///< Allows `t`.
  std::vector<std::string> state;  ///< Names for FormulaPoint::state. Allows `dx` and `level`.
};

/// The constant or variable of that name. Throws FormulaError.
Formula look_up(const Token& name, const FormulaScope& scope);

/// The function of that name, applied to `arguments`. Throws FormulaError.
Formula call(const Token& name, std::vector<Formula> arguments, const FormulaScope& scope);

}  // namespace dispatch
