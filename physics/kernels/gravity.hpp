// Gravity's share of a substep. The solver's predictor reads the accelerations too.
#pragma once

#include "patches/halo/boundary.hpp"
#include "physics/kernels/loaded_formula.hpp"
#include "physics/numerics/muscl_hancock.hpp"

namespace dispatch {

/// At the middle of the substep. Beyond a wall the acceleration is mirrored as a velocity is, so
/// that no mass crosses it.
template <class Real, int Dimensions>
struct FillAccelerations {
  using Vector = Shape<Real, Dimensions, Dimensions, false>;

  PatchTable table;
  Bunch bunch;
  std::array<LoadedFormula, 3> gravity;

  HOST_DEVICE static bool changes_sign(int component, int axis, Boundary /*wall*/) {
    return component == axis;
  }

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> block = table.accelerations<Real>(bunch.first_scratch + item);
    const Box box = table.layout.cells_with_halo();
    const double time = table.tick->time + 0.5 * table.dt(record);
    const bool uniform = gravity[0].is(Operation::constant) && gravity[1].is(Operation::constant) &&
                         gravity[2].is(Operation::constant);
    for_each_cell(box, team, [&](const Int3& at) {
      const Image<Vector, FillAccelerations> image(table.domain, record.key, at,
                                                   table.layout.patch);
      auto g =
          Vector::Values::from([&](int n) { return static_cast<Real>(gravity[n].first.value); });
      if (!uniform) {
        const FormulaPoint point =
            wrapped_point_in(table.domain, record.key, centre_of(image.original()), time);
        g = Vector::Values::from([&](int n) { return static_cast<Real>(gravity[n](point)); });
      }
      image.of({g, {}}).write(block, box, at);
    });
  }
};

/// The work is done on the mass that has really moved, so that gravity does not heat the gas.
template <class Real, int Dimensions>
struct AddGravity {
  PatchTable table;
  Bunch bunch;
  int energy;  ///< The variable, if it is not negative.

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> accelerations = table.accelerations<Real>(bunch.first_scratch + item);
    const auto mass_fluxes = table.mass_fluxes<Real, Dimensions>(bunch.first_scratch + item);
    const Block<Real> start = table.start<Real>(record);
    const Block<Real> end = table.end<Real>(record);
    const auto half_dt = static_cast<Real>(0.5 * table.dt(record));
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      const Real densities = start.at(0, at) + end.at(0, at);
      const Real work = sum_over_axes<Dimensions>([&](int axis) {
        const Real half_kick = half_dt * accelerations.at(axis, at);
        end.at(1 + axis, at) += half_kick * densities;
        return half_kick * (mass_fluxes.at(axis, at) + mass_fluxes.at(axis, moved(at, axis, 1)));
      });
      if (energy >= 0) end.at(energy, at) += work;
    });
  }
};

}  // namespace dispatch
