#pragma once

#include "patches/table.hpp"
#include "physics/numerics/constrained_transport.hpp"

namespace dispatch {

/// Keeps the fluxes and EMFs on a patch's surface in its registers, and ignores the rest.
template <class Shape, bool Adding = false>
struct FluxRecorder {
  using Real = typename Shape::Real;

  const PatchTable& table;
  std::byte* slot;
  unsigned faces;

  HOST_DEVICE void flux(int axis, const Int3& at, const typename Shape::Values& flux) const {
    if (!is_kept(axis, at)) return;
    const Block<Real> block = registers(axis, at);
    UNROLL
    for (int n = 0; n < Shape::kVariables; ++n) {
      if (Shape::face_axis(n) == kCellCentred) keep(block.at(n, at), flux[n]);
    }
  }

  HOST_DEVICE void scalar(int axis, const Int3& at, int variable, Real flux) const {
    if (is_kept(axis, at)) keep(registers(axis, at).at(variable, at), flux);
  }

  HOST_DEVICE void edge(int along, const Int3& at, Real field) const {
    UNROLL
    for (int turn = 1; turn < 3; ++turn) {
      const int axis = (along + turn) % 3;
      const int carried = 3 - axis - along;
      if (!is_kept(axis, at)) continue;
      keep(registers(axis, at).at(Shape::face_variable(carried), at, carried),
           induction_sign(axis, carried) < 0 ? -field : field);
    }
  }

 private:
  HOST_DEVICE static void keep(Real& place, Real value) { place = Adding ? place + value : value; }
  HOST_DEVICE bool is_kept(int axis, const Int3& at) const {
    return (at[axis] == 0 && (faces >> 2 * axis & 1) != 0) ||
           (at[axis] == table.layout.patch && (faces >> 2 * axis & 2) != 0);
  }
  HOST_DEVICE Block<Real> registers(int axis, const Int3& at) const {
    return table.fluxes<Real>(slot, axis, at[axis] > 0);
  }
};

}  // namespace dispatch
