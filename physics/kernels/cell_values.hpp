// What users see of a stored cell.
#pragma once

#include "physics/formula/bytecode.hpp"
#include "physics/numerics/cfl_rate.hpp"

namespace dispatch {

/// One of the model's variables, or a scalar's mass fraction.
template <class Shape, class Equations, class Real>
HOST_DEVICE Real primitive_variable(const Equations& equations, const Layout& layout,
                                    const Block<Real>& state, const Int3& at, int variable) {
  if (variable >= Shape::kVariables) return state.at(variable, at) / state.at(0, at);
  if (GasLike<Equations> && variable == 0) return state.at(0, at);
  return equations.primitive(Cell<Shape>::read(state, at, layout.dimensions).centred())
      .pick(variable);
}

/// All of them.
template <class Shape, class Equations, class Real>
HOST_DEVICE void read_formula_state(const Equations& equations, const Layout& layout,
                                    const Block<Real>& state, const Int3& at, FormulaState& seen) {
  const auto w = equations.primitive(Cell<Shape>::read(state, at, layout.dimensions).centred());
  UNROLL
  for (int n = 0; n < Shape::kVariables; ++n) seen[n] = w[n];
  for (int n = Shape::kVariables; n < layout.scalars.end(); ++n) {
    seen[n] = state.at(n, at) / w[0];
  }
}

}  // namespace dispatch
