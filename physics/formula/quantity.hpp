// A formula with its physical dimension, and the rules by which operations combine those.
#pragma once

#include "physics/formula/dimension.hpp"
#include "physics/formula/formula.hpp"
#include "physics/formula/tokens.hpp"

namespace dispatch {

struct Quantity {
  Formula formula;
  Dimension dimension{};

  /// A plain 0 has any dimension.
  bool is(const Dimension& wanted) const {
    return dimension == wanted || (dimension == dimension::kNone && formula == Formula{});
  }
};

// As for formulas. They throw FormulaError at `sign`, the operator or the function's name.

Quantity combine(const Token& sign, Operation operation, Quantity operand);
Quantity combine(const Token& sign, Operation operation, Quantity left, Quantity right);
Quantity conditional(const Token& sign, const Quantity& condition, const Quantity& then,
                     Quantity otherwise);

}  // namespace dispatch
