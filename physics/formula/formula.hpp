// A user's formula, compiled, and the ways to build one from smaller ones.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "physics/formula/bytecode.hpp"

namespace dispatch {

/// Named formulas and derivatives can be far longer than their text.
constexpr std::size_t kMaxFormulaSteps = 20'000;

/// As `Instruction::table` has it.
using FormulaTable = std::shared_ptr<const std::vector<double>>;
/// From pairs of a rising argument and a value.
FormulaTable make_table(std::span<const std::array<double, 2>> rows);

struct Formula {
  std::vector<Instruction> code{Instruction{}};  ///< Zero, unless set.
  std::vector<FormulaTable> tables{};            ///< Those that the code points into.

  bool is_constant() const { return code.size() == 1 && code[0].operation == Operation::constant; }
  double operator()(const FormulaPoint& at) const {
    return evaluate(code.data(), static_cast<int>(code.size()), at);
  }

  bool uses(Operation operation) const;
  bool uses_state(int variable) const;
  bool uses_derivatives() const;
  /// Whether the coordinate along `axis` enters, by name or through `r` or `noise`.
  bool depends_on(int axis) const;
  /// The most values held at once. It may be evaluated only if this is at most kFormulaStack.
  int stack_needed() const;

  bool operator==(const Formula& other) const { return code == other.code; }
};

// These work out at once whatever is constant.

Formula constant_formula(double value);
Formula state_variable(int number);
Formula combine(Operation operation, Formula operand);
Formula combine(Operation operation, Formula left, Formula right);
Formula interpolated(const FormulaTable& table, Formula argument);
/// `if(condition, then, otherwise)`.
Formula conditional(const Formula& condition, const Formula& then, Formula otherwise);

}  // namespace dispatch
