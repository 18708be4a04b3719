#include "physics/formula/batch.hpp"

#include <algorithm>
#include <memory>
#include <utility>

namespace dispatch {
namespace {

using Operands = std::array<const double*, 3>;
using Loop = void (*)(const Operands&, double*, int);

/// The operation is a constant here, so that its loop has no branch.
template <Operation Op>
void apply_to_all(const Operands& operands, double* __restrict values, int count) {
  [[maybe_unused]] const double *a = operands[0], *b = operands[1], *c = operands[2];
  const FormulaPoint nowhere;
#pragma omp simd
  for (int n = 0; n < count; ++n) {
    if constexpr (Op < Operation::add) {
      values[n] = interpreter::apply(Op, a[n], nowhere);
    } else if constexpr (Op < Operation::select) {
      values[n] = interpreter::apply(Op, a[n], b[n]);
    } else {
      values[n] = interpreter::select(b[n], c[n], a[n]);
    }
  }
}

constexpr int kFirstLoop = static_cast<int>(Operation::negate);
constexpr auto kLoops = []<int... N>(std::integer_sequence<int, N...>) {
  return std::array<Loop, sizeof...(N)>{apply_to_all<static_cast<Operation>(kFirstLoop + N)>...};
}
(std::make_integer_sequence<int, static_cast<int>(Operation::select) + 1 - kFirstLoop>{});

}  // namespace

FormulaBatch& FormulaBatch::of_this_thread() {
  static thread_local const auto batch = std::make_unique<FormulaBatch>();
  return *batch;
}

void FormulaBatch::evaluate(const FormulaGraph& graph, const FormulaPoint& plane, int count) {
  if (values_.size() < graph.steps().size()) values_.resize(graph.steps().size());
  columns_.clear();
  for (const auto& [instruction, operands, varies] : graph.steps()) {
    const Operation operation = instruction.operation;
    double* values = values_[columns_.size()].data();
    const double* column = values;
    if (operation == Operation::x || operation == Operation::y) {
      column = (operation == Operation::x ? x : y).data();
    } else if (operation == Operation::state) {
      column = state[static_cast<int>(instruction.value)].data();
    } else if (operation == Operation::noise || operation == Operation::radius) {
      FormulaPoint at = plane;
      for (int n = 0; n < count; ++n) {
        at.position = {x[n], y[n], plane.position[2]};
        values[n] = operation == Operation::radius
                        ? interpreter::load(instruction, at)
                        : interpreter::apply(operation, columns_[operands[0]][n], at);
      }
    } else if (instruction.table != nullptr) {
      for (int n = 0; n < (varies ? count : 1); ++n) {
        values[n] =
            interpreter::interpolate(operation, instruction.table, columns_[operands[0]][n]);
      }
    } else if (operand_count(operation) == 0) {
      values[0] = interpreter::load(instruction, plane);
    } else {
      kLoops[static_cast<int>(operation) - kFirstLoop](
          {columns_[operands[0]], columns_[operands[1]], columns_[operands[2]]}, values,
          varies ? count : 1);
    }
    if (!varies) std::fill_n(values + 1, count - 1, values[0]);
    columns_.push_back(column);
  }
  results_.clear();
  for (const int step : graph.results()) results_.push_back(columns_[step]);
}

}  // namespace dispatch
