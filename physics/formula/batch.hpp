// Evaluates formulas on the CPU for many points of a plane at once, so that each step is a loop of
// SIMD instructions. What is the same throughout the plane is found once.
#pragma once

#include "physics/formula/graph.hpp"

namespace dispatch {

class FormulaBatch {
 public:
  /// With some dozen steps, all their values stay in the fastest cache.
  static constexpr int kMostPoints = 128;
  using Column = std::array<double, kMostPoints>;

  /// The inputs that vary within the plane.
  Column x{}, y{};
  std::array<Column, kMaxStateVariables> state{};

  /// Each thread has its own, which serves one graph at a time.
  static FormulaBatch& of_this_thread();

  /// For the first `count` points. `plane` gives z, the time, dx and the level.
  void evaluate(const FormulaGraph& graph, const FormulaPoint& plane, int count);
  const double* results(int formula) const { return results_[formula]; }

 private:
  std::vector<Column> values_;  ///< Of each step.
  std::vector<const double*> columns_, results_;
};

}  // namespace dispatch
