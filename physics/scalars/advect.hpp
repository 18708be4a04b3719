// One substep of every scalar on one tile of a patch. Like the solver's kernel, it marches through
// planes, with what lies along z in each column's own variables.
#pragma once

#include <utility>

#include "physics/gpu/tile.hpp"
#include "physics/numerics/flux_recorder.hpp"
#include "physics/scalars/scheme.hpp"

namespace dispatch {

/// With its ring and rim, a tile has at most this many columns.
constexpr int kScalarColumns = 400;

inline Tile scalar_tile(const Layout& layout) {
  if (layout.dimensions == 1) return {1, layout.patch, 1};
  if (layout.patch % 16 == 0) return {layout.dimensions, 16, 16};
  return layout.patch == 24 ? Tile{layout.dimensions, 24, 8} : Tile{layout.dimensions, 20, 10};
}

/// What the columns of a tile share.
template <class Real, int Dimensions>
struct ScalarPlanes {
  using Shape = dispatch::Shape<Real, 1, Dimensions, false>;
  static constexpr int kPitch = 48;  ///< So that two rows of 16 fill the banks of shared memory.
  using Plane = std::array<Real, kPitch * (Dimensions > 1 ? 20 : 1)>;

  Views<Shape> views;
  std::array<Real*, Dimensions> mass_fluxes;
  Real* end;
  std::byte* slot;
  unsigned register_faces;
  Spacing<Real> spacing;
  Plane fractions;
  std::array<Plane, std::min(Dimensions, 2)> lower, upper;  ///< Predicted on faces along x and y.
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
  };

  HOST_DEVICE void take_place(const Tile& tile, const Int3& corner, int number) {
    const int in_rim = number - tile.columns();
    role_ = number < tile.nx * tile.ny ? Role::tile : in_rim < 0 ? Role::ring : Role::rim;
    const Tile::Place place = in_rim < 0 ? tile.column(number) : tile.rim(in_rim);
    i_ = corner[0] + place.i;
    j_ = corner[1] + place.j;
    entry_ = place.i + kHalo + (Dimensions > 1 ? Planes::kPitch * (place.j + kHalo) : 0);
  }

  /// Planes must be fetched in order.
  HOST_DEVICE void fetch(const Task& task, int k) {
    const int edge = task.table.layout.patch;
    if (k == -kHalo || k == 0 || k == edge) {
      next_ = {task.planes.views.blocks[direction_of(cell(k), edge)], cell(k)};
    }
    density_ = next_[0];
    scalar_ = next_[task.variable];
    if (role_ != Role::rim && k > -kHalo && k <= edge) momentum_ = Vector::from([&](int axis) { return next_[1 + axis]; });
    next_.rise();
  }

  HOST_DEVICE void fetch_mass_fluxes(const Task& task, int k) {
    if (role_ != Role::tile) return;
    const auto on = [&](int axis, int side) { return own(task, task.planes.mass_fluxes[axis]).at(0, moved(cell(k), axis, side), axis); };
    floor_mass_flux_ = ceiling_mass_flux_;
    if (k == task.table.layout.patch) return;
    if constexpr (Dimensions == 3) ceiling_mass_flux_ = on(2, 1);
    if (k < 0) return;
    UNROLL
    for (int axis = 0; axis < kSides; ++axis) side_mass_fluxes_[axis] = {on(axis, 0), on(axis, 1)};
  }

  /// Makes the fetched cell the one above.
  HOST_DEVICE void take_fetched() {
    below_ = std::exchange(here_, above_);
    above_ = {scalar_, quotient(scalar_, density_), reciprocal(density_) * momentum_};
  }
  HOST_DEVICE void publish(const Task& task) const { task.planes.fractions[entry_] = above_.fraction; }

  /// In 3D the cell's floor is solved too, which completes the cell below.
  HOST_DEVICE void predict(const Task& task, int k) {
    if (role_ == Role::rim) return;
    Planes& planes = task.planes;
    const auto neighbour = [&](int axis, int side) {
      if (axis == 2) return side < 0 ? below_.fraction : above_.fraction;
      return planes.fractions[entry_ + side * (axis == 0 ? 1 : Planes::kPitch)];
    };
    const auto profile = predict_fraction<Dimensions>(
        here_.fraction, neighbour, [&](int axis) { return here_.velocity[axis]; }, task.steepness,
        planes.spacing);
    UNROLL
    for (int axis = 0; axis < kSides; ++axis) {
      planes.lower[axis][entry_] = profile.lower(axis)[0];
      planes.upper[axis][entry_] = profile.upper(axis)[0];
    }
    if constexpr (Dimensions == 3) {
      const Real below = std::exchange(ceiling_fraction_, profile.upper(2)[0]);
      if (role_ != Role::tile || k < 0) return;
      finish_cell_below(task, k, scalar_flux(floor_mass_flux_, below, profile.lower(2)[0]));
    }
  }

  HOST_DEVICE void solve_sides(const Task& task, int k) {
    if (role_ != Role::tile) return;
    const Planes& planes = task.planes;
    side_outflow_ = sum_over_axes<kSides>([&](int axis) {
      const auto through = [&](int side) {
        const int step = axis == 0 ? 1 : Planes::kPitch;
        const int above = entry_ + side * step;
        const Real flux = scalar_flux(side_mass_fluxes_[axis][side],
                                      planes.upper[axis][above - step], planes.lower[axis][above]);
        record(task, axis, moved(cell(k), axis, side), flux);
        return flux;
      };
      return product(planes.spacing.dt_over_dx[axis], through(1) - through(0));
    });
    if (Dimensions < 3) store(task, k, here_.scalar - side_outflow_);
  }

 private:
  static constexpr int kSides = std::min(Dimensions, 2);
  using Vector = State<Real, Dimensions>;
  enum class Role { tile, ring, rim };
  struct Gas {
    Real scalar, fraction;
    Vector velocity;
  };

  HOST_DEVICE Int3 cell(int k) const { return {i_, j_, k}; }

  HOST_DEVICE static Block<Real> own(const Task& task, Real* values) {
    const int edge = task.table.layout.patch;
    return {values, edge, Dimensions > 1 ? edge : 1, {}, 0};
  }

  HOST_DEVICE void finish_cell_below(const Task& task, int k, Real flux) {
    record(task, 2, cell(k), flux);
    const Real outflow = flux - std::exchange(floor_flux_, flux);
    if (k == 0) return;
    store(task, k - 1,
          below_.scalar - multiply_add(task.planes.spacing.dt_over_dx[2], outflow, side_outflow_));
  }

  HOST_DEVICE void store(const Task& task, int k, Real scalar) const {
    own(task, task.planes.end).at(0, cell(k)) = scalar;
  }
  HOST_DEVICE void record(const Task& task, int axis, const Int3& at, Real flux) const {
    if constexpr (Records) {
      FluxRecorder<typename Planes::Shape>{task.table, task.planes.slot, task.planes.register_faces}
          .scalar(axis, at, task.variable, flux);
    }
  }

  int i_ = 0, j_ = 0, entry_ = 0;
  Role role_ = Role::rim;
  Riser<Real> next_;
  Real density_ = 0, scalar_ = 0;  ///< As fetched.
  Vector momentum_{};
  Gas below_{}, here_{}, above_{};
  std::array<std::array<Real, 2>, kSides> side_mass_fluxes_{};
  Real floor_mass_flux_ = 0, ceiling_mass_flux_ = 0;
  Real ceiling_fraction_ = 0, floor_flux_ = 0, side_outflow_ = 0;  ///< Of the cell below.
};

template <class Real, int Dimensions, bool Records = false>
struct AdvectScalars {
#ifndef STURN
#define STURN 1
#endif
#ifndef SB
#define SB 3
#endif
  static constexpr TeamPolicy kTeams{416, sizeof(Real) == 4 && !Records ? SB : 2};
  using Column = ScalarColumn<Real, Dimensions, Records>;

  PatchTable table;
  Bunch bunch;
  Tile tile;
  Real steepness;

  HOST_DEVICE void operator()(int tile_of_bunch, const Team& team) const {
    const int tiles = tile.per_patch(table.layout.patch);
    const int item = tile_of_bunch / tiles;
    const PatchRecord& record = table.records[bunch.patches[item]];
    TEAM_SHARED ScalarPlanes<Real, Dimensions> planes;
    planes.views.find(table, bunch.patches[item], bunch.first_scratch + item, team);
    if (team.lane == team.size - 1) {
      for (int axis = 0; axis < Dimensions; ++axis) planes.mass_fluxes[axis] = &table.mass_fluxes<Real>(bunch.first_scratch + item).at(axis, {});
      planes.slot = record.slot;
      planes.register_faces = record.register_faces;
      planes.spacing = Spacing<Real>::of(table, record);
    }

    const int count = tile.columns() + tile.rim_size();
#ifdef __CUDA_ARCH__
    Column own;
    const auto each = [&](const auto& phase) { if (team.lane < count) phase(own, team.lane); team.synchronise(); };
#else
    std::array<Column, 416> all;
    const auto each = [&](const auto& phase) { for (int n = 0; n < count; ++n) phase(all[n], n); };
#endif
    const int across = table.layout.patch / tile.nx;
    const int number = tile_of_bunch % tiles;
    each([&](Column& column, int n) { column.take_place(tile, {number % across * tile.nx, number / across * tile.ny, 0}, n); });
    NO_UNROLL
    for (int n = table.layout.first_scalar(); n < table.layout.variables; ++n) {
      const typename Column::Task task{table, planes, n, steepness};
      if (team.lane == 0) planes.end = &table.end<Real>(record).at(n, {});
      const int edge = table.layout.patch;
      constexpr int kReach = Dimensions == 3 ? 1 : 0;
      const int depth = Dimensions == 3 ? edge : 1;
      each([&](Column& column, int) {
        UNROLL
        for (int k = -2 * kReach; k <= -kReach; ++k) {
          column.fetch(task, k);
          column.take_fetched();
        }
        column.publish(task);
        if (Dimensions == 3) column.fetch(task, 0);
        column.fetch_mass_fluxes(task, -kReach);
      });
      NO_UNROLL
      for (int k = -kReach; k < depth + kReach; ++k) {
        each([&](Column& column, int) {
          column.take_fetched();
          if (k < depth && Dimensions == 3) column.fetch(task, k + 2);
          column.predict(task, k);
        });
        each([&](Column& column, int) {
          column.publish(task);
          if (k >= 0 && k < depth) column.solve_sides(task, k);
          if (Dimensions == 3 && k < depth) column.fetch_mass_fluxes(task, k + 1);
        });
      }
    }
  }
};

}  // namespace dispatch
