// Gravity's kernels before and after the solver's, where that does not do their work itself.
#pragma once

#include "physics/gravity/kick.hpp"
#include "physics/kernels/formula_points.hpp"
#include "physics/numerics/coupled_fields.hpp"

namespace dispatch {

/// At the middle of the substep. Beyond a wall the acceleration is mirrored as a velocity is, so
/// that no mass crosses it.
template <class Real>
struct FillAccelerations {
  PatchTable table;
  Bunch bunch;
  LoadedFormulas gravity;
  FieldPlace field;
  bool adds;  ///< To what the field holds.

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> block = table.in_cells<Real>(bunch.first_scratch + item, field);
    const ImagePoints points(table, record, table.tick->time + 0.5 * table.dt(record));
    const int dimensions = table.layout.dimensions;
    const Box box = table.layout.cells_with_halo();
    if (adds) {
      flip_beyond_walls(points, block, team);
      team.synchronise();
    }
    for_each_point(box, team, gravity, points, WithoutState{},
                   [&](const Int3& at, const auto& values) {
                     UNROLL
                     for (int axis = 0; axis < 3; ++axis) {
                       if (axis >= dimensions) continue;
                       const auto g = static_cast<Real>(values[axis]);
                       block.at(axis, at) = adds ? block.at(axis, at) + g : g;
                     }
                   });
    team.synchronise();
    flip_beyond_walls(points, block, team);
  }

 private:
  HOST_DEVICE void flip_beyond_walls(const ImagePoints& points, const Block<Real>& block,
                                     const Team& team) const {
    const Box box = table.layout.cells_with_halo();
    UNROLL
    for (int face = 0; face < 6; ++face) {
      const int axis = face / 2, first = face % 2 == 0 ? -kHalo : table.layout.patch;
      if (points.sign<Real>(axis, first) > 0) continue;
      const Box beyond{moved(box.first, axis, first + kHalo),
                       moved(box.size, axis, kHalo - box.size[axis])};
      for_each_cell(beyond, team, [&](const Int3& at) { block.at(axis, at) *= -1; });
    }
  }
};

/// V is a number on the GPU, and a SIMD pack on the CPU.
template <class V, int Dimensions>
struct KickCells {
  using Real = RealOf<V>;

  PatchTable table;
  Bunch bunch;
  CoupledFields fields;
  bool adiabatic;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    using stored_gas::density_and_momentum;
    const PatchRecord& record = table.records[bunch.patches[item]];
    const int scratch = bunch.first_scratch + item;
    const Block<Real> accelerations = table.in_cells<Real>(scratch, fields.acceleration);
    const auto mass_fluxes = table.on_faces<Real, Dimensions>(scratch, fields.mass_flux);
    const Block<Real> start = table.start<Real>(record), end = table.end<Real>(record);
    const GravityStep<Real> step(table, record, table.dt(record), adiabatic);
    GravityWork<V> done;
    for_each_pack<V>(table.layout.cells(), team, [&](const Int3& at) {
      const GravityKick<V> kick =
          step.kick(stored_acceleration<V>(accelerations, Dimensions, at), table.layout, start, at);
      const V work = sum_over_axes<Dimensions>([&](int axis) {
        return kick.half_kick[axis] * (load_as<V>(&mass_fluxes.at(axis, at)) +
                                       load_as<V>(&mass_fluxes.at(axis, moved(at, axis, 1))));
      });
      const auto gain =
          kick.gain(density_and_momentum<V>(start, at), density_and_momentum<V>(end, at), work);
      done.add(step.add(gain, end, at));
    });
    record_gravity_work(table, record, Moment::end, done, team);
  }
};

struct Job;
/// Launches KickCells with packs.
void kick_on_cpu(const Job& job, const CoupledFields& fields, bool adiabatic);

}  // namespace dispatch
