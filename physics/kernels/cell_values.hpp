// What users see of a stored cell.
#pragma once

#include "physics/kernels/loaded_formula.hpp"
#include "physics/numerics/muscl_hancock.hpp"

namespace dispatch {

/// One of the model's variables, or a scalar's mass fraction.
template <class Scheme, class Real>
HOST_DEVICE Real primitive_variable(const Scheme& scheme, const Block<Real>& state, const Int3& at,
                                    int variable) {
  using Shape = typename Scheme::Shape;
  if (variable >= Shape::kVariables) return state.at(variable, at) / state.at(0, at);
  return scheme.equations.primitive(Cell<Shape>::read(state, at).centred()).pick(variable);
}

/// `at` counts from the corner of the patch `key`.
template <class Scheme, class Real>
HOST_DEVICE double formula_value(const LoadedFormula& formula, const Scheme& scheme,
                                 const PatchTable& table, const PatchKey& key,
                                 const Block<Real>& state, const Int3& at) {
  using Shape = typename Scheme::Shape;
  if (formula.is(Operation::state)) {
    return primitive_variable(scheme, state, at, static_cast<int>(formula.first.value));
  }
  FormulaPoint point = point_in(table.domain, key, centre_of(at), table.tick->time);
  const auto w = scheme.equations.primitive(Cell<Shape>::read(state, at).centred());
  UNROLL
  for (int n = 0; n < Shape::kVariables; ++n) point.state[n] = w[n];
  for (int n = Shape::kVariables; n < table.layout.variables && n < kMaxStateVariables; ++n) {
    point.state[n] = primitive_variable(scheme, state, at, n);
  }
  return formula(point);
}

}  // namespace dispatch
