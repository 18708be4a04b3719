// The initial formulas, copied to the device.
#pragma once

#include "physics/kernels/formula_loader.hpp"
#include "physics/solver.hpp"

namespace dispatch {

struct LoadedInitialState {
  const LoadedFormula* variables = nullptr;
  const LoadedFormula* vector_potential = nullptr;
  int levels = 0;
  bool preloaded = false;
};

class LoadedInitial {
 public:
  explicit LoadedInitial(const SolverSetup& setup);

  LoadedInitialState state() const {
    return {formulas_.data() + 3, formulas_.data(), levels_, preloaded_};
  }

 private:
  FormulaLoader load_;
  Buffer<LoadedFormula> formulas_;  ///< The vector potential, then the variables.
  int levels_;
  bool preloaded_;
};

}  // namespace dispatch
