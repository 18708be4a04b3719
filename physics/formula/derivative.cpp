#include "physics/formula/derivative.hpp"

#include <numbers>
#include <stdexcept>

namespace dispatch {
namespace {

/// A formula with arithmetic, which drops the terms that are 0 and the factors that are 1.
struct Term {
  Formula formula;

  Term(Formula whole) : formula(std::move(whole)) {
    if (formula.code.size() > kMaxFormulaSteps) throw std::length_error("too many steps");
  }
  Term(double value) : formula(constant_formula(value)) {}

  bool is(double value) const { return formula == constant_formula(value); }
  Term of(Operation function) const { return combine(function, formula); }
  Term with(Operation operation, const Term& b) const {
    return combine(operation, formula, b.formula);
  }
  Term to_the(double n) const {
    return n == 0 ? Term(1) : n == 1 ? *this : with(Operation::power, n);
  }

  Term operator-() const { return of(Operation::negate); }
  friend Term operator+(const Term& a, const Term& b) {
    return a.is(0) ? b : b.is(0) ? a : a.with(Operation::add, b);
  }
  friend Term operator-(const Term& a, const Term& b) { return a + -b; }
  friend Term operator*(const Term& a, const Term& b) {
    if (a.is(0) || b.is(0)) return 0;
    return a.is(1) ? b : b.is(1) ? a : a.with(Operation::multiply, b);
  }
};

/// A part of the formula is named by the place of its last instruction.
class Differentiator {
 public:
  Differentiator(const Formula& formula, const Instruction& by) : formula_(formula), by_(by) {
    for (const Instruction& instruction : formula.code) {
      int first = static_cast<int>(firsts_.size());
      for (int n = 0; n < operand_count(instruction.operation); ++n) first = firsts_[first - 1];
      firsts_.push_back(first);
    }
  }

  Term slope(int part) const {
    const Operation operation = formula_.code[part].operation;
    if (operation == Operation::radius || operation == Operation::sqrt)
      return slope_of_power(part, 1);
    if (operation == Operation::square) return slope_of_power(part - 1, 2);
    switch (operand_count(operation)) {
      case 0: return formula_.code[part] == by_ ? 1 : 0;
      case 1: return outer_slope(part) * slope(part - 1);
      case 2: return slope_of_pair(operation, before(part - 1), part - 1);
      default: break;
    }
    const int condition = before(part - 1);
    return choice(value(condition), part - 1, before(condition));
  }

 private:
  int before(int part) const { return firsts_[part] - 1; }
  Term value(int part) const {
    const auto code = formula_.code.begin();
    return Formula{{code + firsts_[part], code + part + 1}, formula_.tables};
  }

  Term choice(const Term& condition, int then, int otherwise) const {
    const Term one = slope(then), other = slope(otherwise);
    if (one.is(0) && other.is(0)) return 0;
    return conditional(condition.formula, one.formula, other.formula);
  }

  /// Roots join the power, so that r^2 has a slope at the origin, and 1/sqrt(...) takes one root.
  Term slope_of_power(int base, double n) const {
    const Operation operation = formula_.code[base].operation;
    if (operation == Operation::sqrt) return slope_of_power(base - 1, n / 2);
    if (operation != Operation::radius) return n * value(base).to_the(n - 1) * slope(base);
    if (by_.operation == Operation::state) return 0;
    return n * value(base).to_the(n - 2) * Formula{{by_}};
  }

  Term outer_slope(int part) const {
    using enum Operation;
    const Term a = value(part - 1);
    Term f = value(part);
    switch (formula_.code[part].operation) {
      case negate: return -1;
      case abs: return a.of(sign);
      case exp: return f;
      case log: return a.to_the(-1);
      case log10: return std::numbers::log10e * a.to_the(-1);
      case sin: return a.of(cos);
      case cos: return -a.of(sin);
      case tan: return 1 + f.to_the(2);
      case sinh: return a.of(cosh);
      case cosh: return a.of(sinh);
      case tanh: return 1 - f.to_the(2);
      case asin: return (1 - a.to_the(2)).to_the(-0.5);
      case acos: return -(1 - a.to_the(2)).to_the(-0.5);
      case atan: return (1 + a.to_the(2)).to_the(-1);
      case erf: return 2 * std::numbers::inv_sqrtpi * (-a.to_the(2)).of(exp);
      case table: break;
      default: return 0;
    }
    Formula slopes = f.formula;
    slopes.code.back().operation = table_slope;
    return slopes;
  }

  Term slope_of_pair(Operation operation, int left, int right) const {
    using enum Operation;
    if (operation == add) return slope(left) + slope(right);
    if (operation == subtract) return slope(left) - slope(right);
    const Term a = value(left), b = value(right);
    switch (operation) {
      case multiply: return slope(left) * b + a * slope(right);
      case divide: return slope(left) * b.to_the(-1) + a * slope_of_power(right, -1);
      case power:
        if (b.formula.is_constant()) return slope_of_power(left, b.formula({}));
        return a.with(power, b) * (slope(right) * a.of(log) + b * slope(left) * a.to_the(-1));
      case min: return choice(b.with(less, a), right, left);
      case max: return choice(b.with(greater, a), right, left);
      case atan2:
        return (slope(left) * b - a * slope(right)) * (a.to_the(2) + b.to_the(2)).to_the(-1);
      default: return 0;
    }
  }

  const Formula& formula_;
  Instruction by_;           ///< It loads a coordinate, or a variable of the state.
  std::vector<int> firsts_;  ///< The first instruction of each part.
};

std::optional<Formula> differentiate(const Formula& formula, const Instruction& by) {
  constexpr std::size_t kLongest = 2000;  // It bounds the depth of the recursion.
  if (formula.code.size() > kLongest) return {};
  try {
    Term slope = Differentiator(formula, by).slope(static_cast<int>(formula.code.size()) - 1);
    if (slope.formula.stack_needed() > kFormulaStack) return {};
    return slope.is(0) ? Formula{} : std::move(slope.formula);
  } catch (const std::length_error&) {
    return {};
  }
}

}  // namespace

std::optional<Formula> derivative(const Formula& formula, int axis) {
  return differentiate(formula, {std::array{Operation::x, Operation::y, Operation::z}[axis]});
}

std::optional<Formula> derivative_by_state(const Formula& formula, int variable) {
  return differentiate(formula, state_variable(variable).code[0]);
}

}  // namespace dispatch
