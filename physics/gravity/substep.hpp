// Gravity's kernels before and after the solver's.
#pragma once

#include "patches/halo/boundary.hpp"
#include "physics/gravity/gravity.hpp"
#include "physics/gravity/kick.hpp"

namespace dispatch {

/// At the middle of the substep. Beyond a wall the acceleration is mirrored as a velocity is, so
/// that no mass crosses it.
template <class One>
struct FillAccelerations {
  using Real = typename One::Real;
  using Vector = Shape<Real, One::kDimensions, One::kDimensions, false>;

  PatchTable table;
  Bunch bunch;
  LoadedAcceleration gravity;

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

template <class One>
struct KickCells {
  using Real = typename One::Real;
  static constexpr int kDimensions = One::kDimensions;

  PatchTable table;
  Bunch bunch;
  bool adiabatic;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    using stored_gas::density_and_momentum;
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> accelerations = table.accelerations<Real>(bunch.first_scratch + item);
    const auto mass_fluxes = table.mass_fluxes<Real, kDimensions>(bunch.first_scratch + item);
    const Block<Real> start = table.start<Real>(record);
    const Block<Real> end = table.end<Real>(record);
    const Fall<Real> fall(table, record, table.dt(record), adiabatic);
    double error = 0;
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      const GravityKick<Real> kick =
          fall.in_cell(start, at, [&](int axis) { return accelerations.at(axis, at); });
      const Real work = sum_over_axes<kDimensions>([&](int axis) {
        return kick.half_kick[axis] *
               (mass_fluxes.at(axis, at) + mass_fluxes.at(axis, moved(at, axis, 1)));
      });
      error +=
          kick.apply(end, at, density_and_momentum(start, at), density_and_momentum(end, at), work);
    });
    if (adiabatic) record_gravity_error(table, record, Moment::end, error, team);
  }
};

}  // namespace dispatch
