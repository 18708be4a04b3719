// One column of cells in a scalar's substep. As in the solver's kernel, what lies along z stays in
// the column, and the rest goes through planes that a tile shares.
#pragma once

#include <utility>

#include "physics/gpu/planes.hpp"
#include "physics/gpu/tile.hpp"
#include "physics/numerics/coupled_fields.hpp"
#include "physics/numerics/flux_recorder.hpp"
#include "physics/scalars/scheme.hpp"

namespace dispatch {

template <class Real, int Dimensions>
struct ScalarPlanes {
  using Shape = dispatch::Shape<Real, 1, Dimensions, false>;
  static constexpr int kSides = kSidesOf<Shape>;
  /// So that two rows of 16 floats fill the banks of shared memory. Doubles have no room to spare.
  static constexpr int kPitch = Dimensions == 1 || sizeof(Real) == 4 ? 48 : 28;
  using Plane = std::array<Real, kPitch*(Dimensions > 1 ? 20 : 1)>;

  Views<Shape> views;
  Real* mass_fluxes;
  Real* end;  ///< Of the scalar in hand.
  std::byte* slot;
  unsigned register_faces;
  Spacing<Real> spacing;
  Block<Real> slope_excesses;
  Plane densities, fractions;
  /// The FractionLines along x and y.
  std::array<Plane, kSides> centres, half_slopes;
  Plane inverse_densities;

  /// The team must synchronise before reading.
  HOST_DEVICE void find(const PatchTable& table, int patch, int scratch_slot,
                        const CoupledFields& fields, const Team& team) {
    views.find(table, patch, scratch_slot, team);
    if (team.lane != team.size - 1) return;
    mass_fluxes = table.on_faces<Real, Dimensions>(scratch_slot, fields.mass_flux).data;
    slope_excesses = table.in_cells<Real>(scratch_slot, fields.slope_excess);
    slot = table.records[patch].slot;
    register_faces = table.records[patch].register_faces;
    spacing = Spacing<Real>::of(table, table.records[patch]);
  }
};

/// Without `Records` the patch must have no flux registers.
template <class Real, int Dimensions, bool Records>
class ScalarColumn {
 public:
  using Planes = ScalarPlanes<Real, Dimensions>;

  /// What is the same for all columns.
  struct Task {
    const PatchTable& table;
    Planes& planes;
    int variable;
    Real steepness;

    HOST_DEVICE int edge() const { return table.layout.patch; }
  };

  /// The tile's columns come first, then the ring's, then the rim's, then spare ones.
  HOST_DEVICE void take_place(const Tile& tile, Tile::Place corner, int number) {
    const int in_rim = number - tile.columns();
    const bool spare = in_rim >= tile.rim_size();
    beside_tile_ = number < tile.nx * tile.ny ? 0 : in_rim < 0 ? 1 : spare ? 3 : 2;
    const Tile::Place place = in_rim < 0 ? tile.column(number) : tile.rim(spare ? 0 : in_rim);
    i_ = corner.i + place.i;
    j_ = corner.j + place.j;
    entry_ = place.i + kHalo + (Dimensions > 1 ? Planes::kPitch * (place.j + kHalo) : 0);
  }

  /// Planes must be fetched in order. Memory limits this kernel, so it reads nothing in vain.
  HOST_DEVICE void fetch(const Task& task, int k) {
    if (k == -kHalo || k == 0 || k == task.edge()) {
      next_ = {task.planes.views.blocks[direction_of(cell(k), task.edge())], cell(k)};
    }
    const bool needs_fraction = distance(task, k) <= 2, predicts = distance(task, k) <= 1;
    density_ = needs_fraction ? next_[0] : 1;
    scalar_ = needs_fraction ? next_[task.variable] : 0;
    momentum_ = Vector::from([&](int axis) { return predicts ? next_[1 + axis] : 0; });
    next_.rise();
  }

  HOST_DEVICE void fetch_mass_fluxes(const Task& task, int k) {
    if (beside_tile_ > 0) return;
    const OnFaces<Real, Dimensions> fluxes{task.planes.mass_fluxes, task.edge()};
    if constexpr (Dimensions == 3) floor_mass_flux_ = fluxes.at(2, cell(k));
    // Above the last plane these are not used, and lie within the arrays.
    UNROLL
    for (int axis = 0; axis < kSides; ++axis) {
      const Real* lower = &fluxes.at(axis, cell(k));
      side_mass_fluxes_[axis] = {lower[0], lower[axis == 0 ? 1 : task.edge()]};
    }
  }

  /// Makes the fetched cell the one above.
  HOST_DEVICE void take_fetched() {
    below_ = std::exchange(here_, above_);
    above_ = {scalar_, {density_, quotient(scalar_, density_)}, reciprocal(density_) * momentum_};
  }
  HOST_DEVICE void publish(const Task& task) const {
    if (beside_tile_ > 2) return;
    task.planes.densities[entry_] = above_.dyed.density;
    task.planes.fractions[entry_] = above_.dyed.fraction;
  }

  HOST_DEVICE void predict(const Task& task, int k) {
    if (distance(task, k) > 1) return;
    Planes& planes = task.planes;
    const auto neighbour = [&](int axis, int side) {
      if (axis == 2) return side < 0 ? below_.dyed : above_.dyed;
      const int entry = entry_ + side * step(axis);
      return Dyed<Real>{planes.densities[entry], planes.fractions[entry]};
    };
    const FractionProfile<Real, Dimensions> profile(
        here_.dyed, neighbour, here_.velocity,
        Group<Real, Dimensions>::of(task.table.layout, task.variable, planes.slope_excesses,
                                    cell(k)),
        task.steepness, planes.spacing);
    UNROLL
    for (int axis = 0; axis < kSides; ++axis) {
      planes.centres[axis][entry_] = profile.along(axis).centre;
      planes.half_slopes[axis][entry_] = profile.along(axis).half_slope;
    }
    planes.inverse_densities[entry_] = profile.along(0).inverse_density;
    if constexpr (Dimensions == 3) line_below_ = std::exchange(line_, profile.along(2));
  }

  /// Completes the cell below.
  HOST_DEVICE void solve_floor(const Task& task, int k) {
    if (beside_tile_ > 0) return;
    const Real flux = scalar_flux(floor_mass_flux_, floor_mass_flux_ >= 0 ? line_below_ : line_,
                                  task.planes.spacing.dt_over_dx[2]);
    record(task, 2, cell(k), flux);
    const Real outflow = flux - std::exchange(bottom_flux_, flux);
    if (k == 0) return;
    own(task, task.planes.end).at(0, cell(k - 1)) =
        multiply_add(-task.planes.spacing.dt_over_dx[2], outflow, remaining_);
  }

  HOST_DEVICE void solve_sides(const Task& task, int k) {
    if (beside_tile_ > 0) return;
    const Planes& planes = task.planes;
    remaining_ = here_.scalar - sum_over_axes<kSides>([&](int axis) {
                   const auto through = [&](int side) {
                     const Real mass_flux = side_mass_fluxes_[axis][side];
                     const int donor = entry_ + (mass_flux >= 0 ? side - 1 : side) * step(axis);
                     const Real flux = scalar_flux<Real>(
                         mass_flux,
                         {planes.centres[axis][donor], planes.half_slopes[axis][donor],
                          planes.inverse_densities[donor]},
                         planes.spacing.dt_over_dx[axis]);
                     record(task, axis, moved(cell(k), axis, side), flux);
                     return flux;
                   };
                   return product(planes.spacing.dt_over_dx[axis], through(1) - through(0));
                 });
    if (Dimensions < 3) own(task, planes.end).at(0, cell(k)) = remaining_;
  }

 private:
  static constexpr int kSides = Planes::kSides;
  using Vector = State<Real, Dimensions>;
  struct Gas {
    Real scalar;
    Dyed<Real> dyed;
    Vector velocity;
  };

  HOST_DEVICE Int3 cell(int k) const { return {i_, j_, k}; }
  HOST_DEVICE static int step(int axis) { return axis == 0 ? 1 : Planes::kPitch; }
  /// In steps along the axes, from the nearest cell that the tile updates.
  HOST_DEVICE int distance(const Task& task, int k) const {
    return beside_tile_ + std::max(0, std::max(-k, k + 1 - task.edge()));
  }
  HOST_DEVICE static Block<Real> own(const Task& task, Real* values) {
    return task.table.template state_in<Dimensions>(values);
  }

  HOST_DEVICE void record(const Task& task, int axis, const Int3& at, Real flux) const {
    if constexpr (Records) {
      FluxRecorder<typename Planes::Shape>{task.table, task.planes.slot, task.planes.register_faces}
          .scalar(axis, at, task.variable, flux);
    }
  }

  int i_ = 0, j_ = 0, entry_ = 0;
  int beside_tile_ = 0;  ///< 1 in the ring, 2 in the rim, and 3 if spare.
  Riser<Real> next_;
  Real density_ = 1, scalar_ = 0;  ///< As fetched.
  Vector momentum_{};
  Gas below_{}, here_{}, above_{};
  std::array<std::array<Real, 2>, kSides> side_mass_fluxes_{};
  Real floor_mass_flux_ = 0;
  FractionLine<Real> line_below_{}, line_{};  ///< Along z.
  /// Of the cell below: what came through its floor, and what its side fluxes have left in it.
  Real bottom_flux_ = 0, remaining_ = 0;
};

}  // namespace dispatch
