// A user's formulas, as kernels see them.
#pragma once

#include "patches/domain.hpp"
#include "physics/formula/bytecode.hpp"

namespace dispatch {

class FormulaGraph;

struct LoadedFormula {
  const Instruction* code = nullptr;
  int length = 0;
  Instruction first;  ///< Often the only one.
  bool uses_derivatives = false;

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

/// Formulas that a KernelModule has loaded together. Where the module is compiled, they are too.
struct LoadedFormulas {
  const LoadedFormula* each = nullptr;
  const FormulaGraph* graph = nullptr;  ///< On the host.
  int count = 0;
  int set = 0;  ///< Its number in the module.
  bool use_state = false, use_derivatives = false;

#ifdef __CUDACC_RTC__
  HOST_DEVICE int size() const { return compiled_count(set); }
  HOST_DEVICE CompiledValues operator()(const FormulaPoint& at) const {
    return compiled_formulas(set, at);
  }
#else
  /// Each is interpreted when it is asked for.
  struct Values {
    const LoadedFormula* each;
    FormulaPoint at;

    HOST_DEVICE double operator[](int n) const { return each[n](at); }
  };
  HOST_DEVICE int size() const { return count; }
  HOST_DEVICE Values operator()(const FormulaPoint& at) const { return {each, at}; }
#endif
};

/// The point `offset` cells from the lower corner of a patch.
HOST_DEVICE FormulaPoint point_in(const Domain& domain, const PatchKey& key, const Double3& offset,
                                  double time = 0) {
  FormulaPoint point;
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (axis < domain.dimensions) point.position[axis] = domain.coordinate(key, axis, offset[axis]);
  }
  point.time = time;
  point.dx = domain.cell_size(0, key.level);
  point.level = key.level;
  return point;
}

/// The same for a point that may lie beyond a periodic boundary.
HOST_DEVICE FormulaPoint wrapped_point_in(const Domain& domain, const PatchKey& key, Double3 offset,
                                          double time) {
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    if (domain.boundary[axis][0] != Boundary::periodic) continue;
    const auto cells = static_cast<double>(domain.cells[axis] << key.level);
    const double place = static_cast<double>(key.index[axis] * domain.patch) + offset[axis];
    offset[axis] += place < 0 ? cells : place >= cells ? -cells : 0;
  }
  return point_in(domain, key, offset, time);
}

HOST_DEVICE Double3 centre_of(const Int3& cell) {
  return {cell[0] + 0.5, cell[1] + 0.5, cell[2] + 0.5};
}

}  // namespace dispatch
