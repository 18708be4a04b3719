#pragma once

#include "physics/kernels/loaded_formula.hpp"
#include "physics/numerics/coupled_fields.hpp"

namespace dispatch {

/// What packages give the solver's GPU kernel.
struct MarchInputs {
  CoupledFields fields;
  LoadedFormulas acceleration;
};

}  // namespace dispatch
