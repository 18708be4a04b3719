#include "physics/formula/quantity.hpp"

#include <fmt/format.h>

#include <utility>

namespace dispatch {
namespace {

using dimension::kNone;

Dimension common_dimension(const Token& sign, const Quantity& left, const Quantity& right) {
  if (right.is(left.dimension)) return left.dimension;
  if (left.is(right.dimension)) return right.dimension;
  throw FormulaError(sign.offset,
                     fmt::format("`{}` needs two values of one dimension, but gets {} and {}.",
                                 sign.text, left.dimension.describe(), right.dimension.describe()));
}

Dimension dimension_of(const Token& sign, Operation operation, const Dimension& operand) {
  switch (operation) {
    case Operation::negate:
    case Operation::abs: return operand;
    case Operation::sqrt: return operand.to_the(0.5);
    case Operation::sign:
    case Operation::logical_not: return kNone;
    default: break;
  }
  if (operand == kNone) return kNone;
  throw FormulaError(sign.offset,
                     fmt::format("`{}` needs a pure number, but gets {}. Divide that by a value "
                                 "of the same kind.",
                                 sign.text, operand.describe()));
}

Dimension dimension_of_power(const Token& sign, const Quantity& base, const Quantity& exponent) {
  if (exponent.dimension != kNone) {
    throw FormulaError(
        sign.offset, fmt::format("An exponent must be a pure number, but this is {}. Write 1e4 K, "
                                 "not 10^4 K.",
                                 exponent.dimension.describe()));
  }
  if (base.dimension == kNone) return kNone;
  if (exponent.formula.is_constant()) return base.dimension.to_the(exponent.formula({}));
  throw FormulaError(sign.offset,
                     fmt::format("Only a pure number can have an exponent that varies, "
                                 "and this is {}.",
                                 base.dimension.describe()));
}

Dimension dimension_of(const Token& sign, Operation operation, const Quantity& left,
                       const Quantity& right) {
  switch (operation) {
    case Operation::multiply: return left.dimension * right.dimension;
    case Operation::divide: return left.dimension / right.dimension;
    case Operation::power: return dimension_of_power(sign, left, right);
    case Operation::add:
    case Operation::subtract:
    case Operation::min:
    case Operation::max: return common_dimension(sign, left, right);
    case Operation::logical_and:
    case Operation::logical_or: return kNone;
    default: common_dimension(sign, left, right); return kNone;  // A comparison, or an angle.
  }
}

}  // namespace

Quantity combine(const Token& sign, Operation operation, Quantity operand) {
  const Dimension dimension = dimension_of(sign, operation, operand.dimension);
  return {combine(operation, std::move(operand.formula)), dimension};
}

Quantity combine(const Token& sign, Operation operation, Quantity left, Quantity right) {
  const Dimension dimension = dimension_of(sign, operation, left, right);
  return {combine(operation, std::move(left.formula), std::move(right.formula)), dimension};
}

Quantity conditional(const Token& sign, const Quantity& condition, const Quantity& then,
                     Quantity otherwise) {
  const Dimension dimension = common_dimension(sign, then, otherwise);
  return {conditional(condition.formula, then.formula, std::move(otherwise.formula)), dimension};
}

}  // namespace dispatch
