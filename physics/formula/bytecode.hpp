// The compiled form of a formula, and the interpreter that runs it on either processor.
#pragma once

#include <cmath>
#include <cstring>

#include "physics/numerics/real.hpp"

namespace dispatch {

constexpr int kPotentialVariable = 16;  ///< It follows the most that any model and scalars have.
/// The divergence of the velocity, its curl, and the curl of the field.
constexpr int kFirstDerivative = kPotentialVariable + 1, kDerivatives = 7;
constexpr int kMaxStateVariables = kFirstDerivative + kDerivatives;
constexpr int kFormulaStack = 16;  ///< The parser refuses a formula that holds more values at once.

/// The model's primitive variables, then the scalars' mass fractions, and last the potential.
using FormulaState = std::array<double, kMaxStateVariables>;

/// Where a formula is evaluated.
struct FormulaPoint {
  Double3 position{};  ///< 0 on unused axes, so that `r` ignores them.
  double time = 0;
  double dx = 0;
  double level = 0;
  FormulaState state{};
};

/// Each takes its operands off a stack and pushes its result. They are ordered by operand count.
enum class Operation : std::int32_t {
  // clang-format off
  constant, x, y, z, radius, time, dx, level, state,
  negate, square, logical_not, abs, floor, sign, sqrt, inverse_sqrt,
  exp, log, log10, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, erf,
  table, table_slope, noise,
  add, subtract, multiply, divide, power, min, max, atan2,
  less, less_equal, greater, greater_equal, equal, not_equal, logical_and, logical_or,
  select,  ///< Operands: otherwise, condition, then. So a chain of cases needs no more stack.
  // clang-format on
};

HOST_DEVICE int operand_count(Operation operation) {
  if (operation < Operation::negate) return 0;
  if (operation < Operation::add) return 1;
  return operation < Operation::select ? 2 : 3;
}

struct Instruction {
  Operation operation = Operation::constant;
  double value = 0;  ///< The constant, the index of the state variable, or a hash of the table.
  const double* table = nullptr;  ///< The number of rows, their rising arguments, their values.

  HOST_DEVICE bool operator==(const Instruction& other) const {
    return operation == other.operation && value == other.value;
  }
};

namespace interpreter {

// Never fused, which would round x^2 + y^2 and y^2 + x^2 differently.
HOST_DEVICE double square(double value) { return product(value, value); }

/// Stirs the bits of `value` into `hash`, with the constants of SplitMix64.
HOST_DEVICE std::uint64_t stir(std::uint64_t hash, double value) {
  const double unsigned_zero = value == 0 ? 0.0 : value;
  std::uint64_t bits = 0;
  std::memcpy(&bits, &unsigned_zero, sizeof bits);
  hash = (hash ^ bits) + 0x9e3779b97f4a7c15U;
  hash = (hash ^ (hash >> 30)) * 0xbf58476d1ce4e5b9U;
  hash = (hash ^ (hash >> 27)) * 0x94d049bb133111ebU;
  return hash ^ (hash >> 31);
}

HOST_DEVICE double noise(double seed, const Double3& position) {
  if (std::isnan(seed)) return seed;
  const std::uint64_t hash = stir(stir(stir(stir(0, seed), position[0]), position[1]), position[2]);
  return static_cast<double>(hash >> 11) * 0x1p-52 - 1;
}

/// Straight lines join the rows, and the first and last value hold beyond them.
HOST_DEVICE double interpolate(Operation operation, const double* table, double a) {
  if (std::isnan(a)) return a;
  const int rows = static_cast<int>(table[0]);
  const double *arguments = table + 1, *values = arguments + rows;
  int below = 0, above = rows - 1;
  if (a < arguments[below] || a >= arguments[above]) {
    return operation == Operation::table ? values[a < arguments[below] ? below : above] : 0;
  }
  while (above - below > 1) {
    const int middle = (below + above) / 2;
    (a < arguments[middle] ? above : below) = middle;
  }
  const double slope = (values[above] - values[below]) / (arguments[above] - arguments[below]);
  return operation == Operation::table ? values[below] + product(slope, a - arguments[below])
                                       : slope;
}

HOST_DEVICE double load(const Instruction& instruction, const FormulaPoint& at) {
  const Double3& p = at.position;
  switch (instruction.operation) {
    case Operation::x: return p[0];
    case Operation::y: return p[1];
    case Operation::z: return p[2];
    case Operation::radius: return std::sqrt(square(p[0]) + square(p[1]) + square(p[2]));
    case Operation::time: return at.time;
    case Operation::dx: return at.dx;
    case Operation::level: return at.level;
    case Operation::state: return at.state[static_cast<int>(instruction.value)];
    default: return instruction.value;
  }
}

HOST_DEVICE double apply(Operation operation, double a, const FormulaPoint& at) {
  switch (operation) {
    case Operation::negate: return -a;
    case Operation::square: return square(a);
    case Operation::logical_not: return std::isnan(a) ? a : static_cast<double>(a == 0);
    case Operation::abs: return std::fabs(a);
    case Operation::floor: return std::floor(a);
    case Operation::sign: return a > 0 ? 1 : a < 0 ? -1 : a;
    case Operation::sqrt: return std::sqrt(a);
    case Operation::inverse_sqrt: return inverse_sqrt(a);
    case Operation::exp: return std::exp(a);
    case Operation::log: return std::log(a);
    case Operation::log10: return std::log10(a);
    case Operation::sin: return std::sin(a);
    case Operation::cos: return std::cos(a);
    case Operation::tan: return std::tan(a);
    case Operation::asin: return std::asin(a);
    case Operation::acos: return std::acos(a);
    case Operation::atan: return std::atan(a);
    case Operation::sinh: return std::sinh(a);
    case Operation::cosh: return std::cosh(a);
    case Operation::tanh: return std::tanh(a);
    case Operation::erf: return std::erf(a);
    default: return noise(a, at.position);
  }
}

HOST_DEVICE bool holds(Operation test, double a, double b) {
  switch (test) {
    case Operation::less: return a < b;
    case Operation::less_equal: return a <= b;
    case Operation::greater: return a > b;
    case Operation::greater_equal: return a >= b;
    case Operation::equal: return a == b;
    case Operation::not_equal: return a != b;
    case Operation::logical_and: return a != 0 && b != 0;
    default: return a != 0 || b != 0;
  }
}

/// NaN gives NaN, unless the left side of `and` or `or` has already settled the answer.
HOST_DEVICE double apply(Operation operation, double a, double b) {
  switch (operation) {
    case Operation::add: return a + b;
    case Operation::subtract: return a - b;
    case Operation::multiply: return product(a, b);
    case Operation::divide: return a / b;
    default: break;
  }
  if (std::isnan(a)) return a;
  if (operation == Operation::logical_and && a == 0) return 0;
  if (operation == Operation::logical_or && a != 0) return 1;
  if (std::isnan(b)) return b;
  switch (operation) {
    case Operation::power: return std::pow(a, b);
    case Operation::min: return b < a ? b : a;
    case Operation::max: return b > a ? b : a;
    case Operation::atan2: return std::atan2(a, b);
    default: return static_cast<double>(holds(operation, a, b));
  }
}

HOST_DEVICE double select(double condition, double then, double otherwise) {
  if (std::isnan(condition)) return condition;
  return condition != 0 ? then : otherwise;
}

}  // namespace interpreter

/// Runs `length` instructions.
HOST_DEVICE double evaluate(const Instruction* code, int length, const FormulaPoint& at) {
  double top = 0;  // Kept apart from the rest of the stack, so that it stays in a register.
  std::array<double, kFormulaStack> below;
  int depth = 0;
  for (int i = 0; i < length; ++i) {
    const Operation operation = code[i].operation;
    switch (operand_count(operation)) {
      case 0:
        below[depth++] = top;
        top = interpreter::load(code[i], at);
        break;
      case 1:
        top = code[i].table != nullptr ? interpreter::interpolate(operation, code[i].table, top)
                                       : interpreter::apply(operation, top, at);
        break;
      case 2: top = interpreter::apply(operation, below[--depth], top); break;
      default: depth -= 2; top = interpreter::select(below[depth + 1], top, below[depth]);
    }
  }
  return top;
}

}  // namespace dispatch
