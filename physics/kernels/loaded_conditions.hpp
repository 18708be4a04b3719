// The user's formulas, copied to the device.
#pragma once

#include "patches/platform/buffer.hpp"
#include "physics/solver.hpp"

namespace dispatch {

struct LoadedFormula {
  const Instruction* code = nullptr;
  int length = 0;
  Instruction first;  ///< Often the only one.

  HOST_DEVICE bool is(Operation operation) const {
    return length == 1 && first.operation == operation;
  }
  HOST_DEVICE double operator()(const FormulaPoint& at) const {
    return is(Operation::constant) ? first.value : interpret(code, length, at);
  }

 private:
  /// One copy of the interpreter serves all the kernels of a file.
  OUT_OF_LINE static double interpret(const Instruction* code, int length, const FormulaPoint& at) {
    return evaluate(code, length, at);
  }
};

struct LoadedInitialState {
  const LoadedFormula* variables = nullptr;
  const LoadedFormula* vector_potential = nullptr;
  int levels = 0;
};

struct LoadedCriterion {
  LoadedFormula value;
  bool jump = false;
  double scale = 0, refine_above = 0, coarsen_below = 0;
  int max_level = 0;
};

class LoadedConditions {
 public:
  explicit LoadedConditions(const SolverSetup& setup);

  LoadedInitialState initial() const { return {formulas_.data() + 3, formulas_.data(), levels_}; }
  std::span<const LoadedCriterion> criteria() const { return {criteria_.data(), criteria_.size()}; }

 private:
  std::vector<Buffer<Instruction>> code_;
  Buffer<LoadedFormula> formulas_;  ///< The vector potential, then the variables.
  Buffer<LoadedCriterion> criteria_;
  int levels_;
};

/// The point `offset` cells from the lower corner of a patch.
HOST_DEVICE FormulaPoint point_in(const Domain& domain, const PatchKey& key,
                                  const Double3& offset) {
  FormulaPoint point;
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (axis < domain.dimensions) point.position[axis] = domain.coordinate(key, axis, offset[axis]);
  }
  point.dx = domain.cell_size(0, key.level);
  point.level = key.level;
  return point;
}

HOST_DEVICE Double3 centre_of(const Int3& cell) {
  return {cell[0] + 0.5, cell[1] + 0.5, cell[2] + 0.5};
}

}  // namespace dispatch
