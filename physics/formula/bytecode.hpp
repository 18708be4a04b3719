// The compiled form of a formula, and the interpreter that runs it on either processor.
#pragma once

#include "patches/platform/portable.hpp"

namespace dispatch {

constexpr int kMaxStateVariables = 8;

/// Where a formula is evaluated.
struct FormulaPoint {
  Double3 position{};  ///< 0 on unused axes, so that `r` ignores them.
  double time = 0;
  double dx = 0;
  double level = 0;
  std::array<double, kMaxStateVariables> state{};  ///< In the order of the model's variables.
};

enum class Operation : std::int32_t { constant };

struct Instruction {
  Operation operation = Operation::constant;
  double value = 0;
};

/// Runs `length` instructions.
HOST_DEVICE double evaluate(const Instruction* code, int /*length*/, const FormulaPoint& /*at*/) {
  return code->value;
}

}  // namespace dispatch
