#pragma once

#include <string>

#include "physics/formula/formula.hpp"

namespace dispatch {

/// A formula, and "file:line: key = <text>" to begin a message about it.
struct CitedFormula {
  Formula formula;
  std::string source;
};

}  // namespace dispatch
