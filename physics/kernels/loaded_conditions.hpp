// The user's formulas, copied to the device.
#pragma once

#include "physics/kernels/loaded_formula.hpp"
#include "physics/solver.hpp"

namespace dispatch {

struct LoadedInitialState {
  const LoadedFormula* variables = nullptr;
  const LoadedFormula* vector_potential = nullptr;
  int levels = 0;
  int scalars = 0;  ///< The user's.
  bool preloaded = false;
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

  LoadedInitialState initial() const {
    return {formulas_.data() + 3, formulas_.data(), levels_, scalars_, preloaded_};
  }
  std::span<const LoadedCriterion> criteria() const { return {criteria_.data(), criteria_.size()}; }

 private:
  FormulaLoader load_;
  Buffer<LoadedFormula> formulas_;  ///< The vector potential, then the variables.
  Buffer<LoadedCriterion> criteria_;
  int levels_, scalars_;
  bool preloaded_;
};

}  // namespace dispatch
