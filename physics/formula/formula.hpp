// A user's formula, compiled, and the ways to build one from smaller ones.
#pragma once

#include <vector>

#include "physics/formula/bytecode.hpp"

namespace dispatch {

struct Formula {
  std::vector<Instruction> code{Instruction{}};  ///< Zero, unless set.

  bool is_constant() const { return code.size() == 1 && code[0].operation == Operation::constant; }
  double operator()(const FormulaPoint& at) const {
    return evaluate(code.data(), static_cast<int>(code.size()), at);
  }

  bool uses(Operation operation) const;
  bool uses_state(int variable) const;
  /// Whether the coordinate along `axis` enters, by name or through `r` or `noise`.
  bool depends_on(int axis) const;
  /// The most values held at once. It may be evaluated only if this is at most kFormulaStack.
  int stack_needed() const;

  bool operator==(const Formula&) const = default;
};

// These work out at once whatever is constant.

Formula constant_formula(double value);
Formula state_variable(int number);
Formula combine(Operation operation, Formula operand);
Formula combine(Operation operation, Formula left, Formula right);
/// `if(condition, then, otherwise)`.
Formula conditional(const Formula& condition, const Formula& then, Formula otherwise);

}  // namespace dispatch
