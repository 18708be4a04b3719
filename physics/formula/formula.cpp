#include "physics/formula/formula.hpp"

#include <algorithm>
#include <utility>

namespace dispatch {
namespace {

void keep_table(Formula& formula, const FormulaTable& table) {
  if (std::ranges::count(formula.tables, table) == 0) formula.tables.push_back(table);
}

void append(Formula& formula, const Formula& operand) {
  for (const FormulaTable& table : operand.tables) keep_table(formula, table);
  formula.code.insert(formula.code.end(), operand.code.begin(), operand.code.end());
}

}  // namespace

FormulaTable make_table(std::span<const std::array<double, 2>> rows) {
  std::vector<double> numbers{static_cast<double>(rows.size())};
  for (int column = 0; column < 2; ++column) {
    for (const auto& row : rows) numbers.push_back(row[column]);
  }
  return std::make_shared<const std::vector<double>>(std::move(numbers));
}

bool Formula::uses(Operation operation) const {
  return std::ranges::count(code, operation, &Instruction::operation) > 0;
}

bool Formula::uses_state(int variable) const {
  return std::ranges::count(code, state_variable(variable).code[0]) > 0;
}

bool Formula::uses_derivatives() const {
  return std::ranges::any_of(code, [](const Instruction& one) {
    return one.operation == Operation::state && one.value >= kFirstDerivative;
  });
}

bool Formula::depends_on(int axis) const {
  const Operation coordinate = std::array{Operation::x, Operation::y, Operation::z}[axis];
  return uses(coordinate) || uses(Operation::radius) || uses(Operation::noise);
}

int Formula::stack_needed() const {
  int depth = 0;
  int deepest = 0;
  for (const Instruction& instruction : code) {
    depth += 1 - operand_count(instruction.operation);
    deepest = std::max(deepest, depth);
  }
  return deepest;
}

Formula constant_formula(double value) { return {{{Operation::constant, value}}}; }

Formula state_variable(int number) { return {{{Operation::state, static_cast<double>(number)}}}; }

Formula combine(Operation operation, Formula operand) {
  const bool constant = operand.is_constant() && operation != Operation::noise;
  operand.code.push_back({operation});
  return constant ? constant_formula(operand({})) : std::move(operand);
}

Formula combine(Operation operation, Formula left, Formula right) {
  if (operation == Operation::power && right == constant_formula(2)) {
    return combine(Operation::square, std::move(left));
  }
  // With the deeper operand first, a polynomial in Horner's form needs a stack of two.
  const bool commutes = operation == Operation::add || operation == Operation::multiply;
  if (commutes && right.stack_needed() > left.stack_needed()) std::swap(left, right);

  const bool constant = left.is_constant() && right.is_constant();
  append(left, right);
  left.code.push_back({operation});
  return constant ? constant_formula(left({})) : std::move(left);
}

Formula interpolated(const FormulaTable& table, Formula argument) {
  std::uint64_t hash = 0;
  for (const double number : *table) hash = interpreter::stir(hash, number);
  const bool constant = argument.is_constant();
  argument.code.push_back({Operation::table, static_cast<double>(hash >> 11), table->data()});
  keep_table(argument, table);
  return constant ? constant_formula(argument({})) : std::move(argument);
}

Formula conditional(const Formula& condition, const Formula& then, Formula otherwise) {
  if (condition.is_constant()) {
    const double truth = condition({});
    if (std::isnan(truth)) return condition;
    if (truth != 0) return then;
    return otherwise;
  }
  append(otherwise, condition);
  append(otherwise, then);
  otherwise.code.push_back({Operation::select});
  return otherwise;
}

}  // namespace dispatch
