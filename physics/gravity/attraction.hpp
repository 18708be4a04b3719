// The gravity of the gas and of point masses in single cells, for kernels that run outside a
// substep and so lack its accelerations. It is less exact than those.
#pragma once

#include "physics/gravity/point_masses.hpp"
#include "physics/gravity/potential.hpp"
#include "physics/kernels/formula_points.hpp"

namespace dispatch {

struct Attraction {
  const PointMasses* point_masses = nullptr;

  HOST_DEVICE bool acts(const PatchTable& table) const {
    return table.layout.potential.exists() || point_masses != nullptr;
  }

  /// Adds it to the values of gravity's formulas, in a patch's own cell.
  template <class Real, class Values>
  HOST_DEVICE State<Real, 3> with(const Values& formulas, const PatchTable& table,
                                  const PatchRecord& record, const Int3& cell, double time) const {
    auto g = State<Real, 3>::from([&](int axis) { return static_cast<Real>(formulas[axis]); });
    if (table.layout.potential.exists()) {
      const auto stored = StoredPotential<Real>::in(table, record.slot);
      const auto ahead = static_cast<Real>(time - stored.header->time);
      const auto value = [&](int number) { return stored.difference(number, ahead); };
      UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if (axis >= table.layout.dimensions) continue;
        g[axis] -= slope_within(table.layout, cell, axis, value) *
                   static_cast<Real>(table.inverse_dx(record, axis));
      }
    }
    if (point_masses == nullptr) return g;
    const Vector pull = point_masses->acceleration(
        {PatchPoints(table, record, time).point_at(centre_of(cell)).position}, time);
    return State<Real, 3>::from([&](int axis) { return g[axis] + static_cast<Real>(pull[axis]); });
  }
};

}  // namespace dispatch
