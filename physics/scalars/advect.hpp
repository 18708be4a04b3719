// One substep of every scalar on one tile of a patch. Like the solver's kernel, it marches through
// planes, with what lies along z in each column's own variables.
#pragma once

#include "physics/gpu/tile.hpp"
#include "physics/numerics/flux_recorder.hpp"
#include "physics/scalars/scheme.hpp"

namespace dispatch {

/// Has at most as many cells as a team has threads.
inline Tile scalar_tile(const Layout& layout) {
  if (layout.dimensions == 1) return {1, layout.patch, 1};
  if (layout.patch % 16 == 0) return {layout.dimensions, 16, 16};
  return layout.patch == 24 ? Tile{layout.dimensions, 24, 8} : Tile{layout.dimensions, 20, 10};
}

template <class Real, int Dimensions>
class ScalarMarch {
 public:
  using Shape = dispatch::Shape<Real, 1, Dimensions, false>;
  static constexpr int kSides = std::min(Dimensions, 2);
  static constexpr int kEntries = 20 * 20;
  using Plane = std::array<Real, kEntries>;

  /// What the team shares.
  struct Shared {
    Views<Shape> views;
    Block<Real> mass_fluxes, end;
    Spacing<Real> spacing;
    Plane fractions;
    std::array<Plane, kSides> lower, upper;  ///< Predicted on the faces along x and y.
  };

  HOST_DEVICE ScalarMarch(const PatchTable& table, const PatchRecord& record, const Tile& tile,
                          int tile_number, Real steepness, Shared& shared, const Team& team)
      : table_(table),
        record_(record),
        records_(record.register_faces != 0),
        pitch_(tile.pitch()),
        steepness_(steepness),
        shared_(shared),
        team_(team) {
    const int across = table.layout.patch / tile.nx;
    for_columns([&](Column& column, int turn) {
      const int number = team.lane + turn * team.size;
      const int in_rim = number - tile.columns();
      column.role = number < tile.nx * tile.ny ? Role::tile
                    : in_rim < 0               ? Role::ring
                    : in_rim < tile.rim_size() ? Role::rim
                                               : Role::none;
      const Tile::Place place =
          in_rim < 0 ? tile.column(number) : tile.rim(std::min(in_rim, tile.rim_size() - 1));
      column.i = tile_number % across * tile.nx + place.i;
      column.j = tile_number / across * tile.ny + place.j;
      column.entry = tile.plane_index(place);
    });
  }

  HOST_DEVICE void advect(int variable) {
    variable_ = variable;
    constexpr int kReach = Dimensions == 3 ? 1 : 0;
    const int planes = table_.layout.cells().size[2];
    for_columns([&](Column& column, int) {
      UNROLL
      for (int k = -2 * kReach; k <= 0; ++k) {
        fetch(column, k);
        if (k < 0 || Dimensions < 3) take(column);
      }
    });
    NO_UNROLL
    for (int k = -kReach; k < planes + kReach; ++k) {
      team_.synchronise();
      for_columns([&](Column& column, int turn) {
        const Gas below = column.earlier;
        const Gas here = column.latest;
        if (Dimensions == 3) column.earlier = here;
        if (Dimensions == 3) column.latest = gas_of(column.fetched);
        if (Dimensions == 3 && k < planes) fetch(column, k + 2);
        if (in_tile(column, turn) && k >= 0 && k < planes) fetch_mass_fluxes(column, k);
        if (column.role <= Role::ring) predict(column, below, here, k, in_tile(column, turn));
      });
      team_.synchronise();
      for_columns([&](Column& column, int turn) {
        if (Dimensions == 3) publish(column);
        if (in_tile(column, turn) && k >= 0 && k < planes) solve_sides(column, k);
      });
    }
  }

 private:
  enum class Role { tile, ring, rim, none };
  struct Stored {
    Real density, scalar;
    std::array<Real, Dimensions> momentum;
  };
  struct Gas {
    Real scalar, fraction;
    std::array<Real, Dimensions> velocity;
  };
  struct Column {
    int i, j, entry;
    Role role;
    Stored fetched;
    Gas earlier, latest;  ///< The last two cells taken.
    std::array<std::array<Real, 2>, kSides> side_mass_fluxes;
    Real floor_mass_flux, ceiling_mass_flux;
    Real ceiling_fraction, floor_flux, side_outflow;  ///< Of the cell below.
  };

#ifdef __CUDA_ARCH__
  static constexpr int kTurns = 2;  ///< Columns for each thread.
#else
  static constexpr int kTurns = kEntries;
#endif

  template <class Body>
  HOST_DEVICE void for_columns(const Body& body) {
#ifdef __CUDA_ARCH__
    UNROLL
#endif
    for (int turn = 0; turn < kTurns; ++turn) {
      if (columns_[turn].role != Role::none) body(columns_[turn], turn);
    }
  }
  HOST_DEVICE static bool in_tile(const Column& column, int turn) {
    return (turn == 0 || kTurns == kEntries) && column.role == Role::tile;
  }
  HOST_DEVICE int step(int axis) const { return axis == 0 ? 1 : pitch_; }

  HOST_DEVICE void fetch(Column& column, int k) const {
    const Int3 at{column.i, column.j, k};
    const Block<Real> block = shared_.views.blocks[direction_of(at, table_.layout.patch)];
    column.fetched.density = block.at(0, at);
    column.fetched.scalar = block.at(variable_, at);
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis)
      column.fetched.momentum[axis] = block.at(1 + axis, at);
  }
  HOST_DEVICE static Gas gas_of(const Stored& cell) {
    Gas gas{cell.scalar, cell.scalar / cell.density, {}};
    const Real volume = reciprocal(cell.density);
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis)
      gas.velocity[axis] = product(cell.momentum[axis], volume);
    return gas;
  }
  HOST_DEVICE void take(Column& column) const {
    column.earlier = column.latest;
    column.latest = gas_of(column.fetched);
    publish(column);
  }
  HOST_DEVICE void publish(const Column& column) const {
    shared_.fractions[column.entry] = column.latest.fraction;
  }

  HOST_DEVICE void fetch_mass_fluxes(Column& column, int k) const {
    const Block<Real> block = shared_.mass_fluxes;
    const Int3 at{column.i, column.j, k};
    UNROLL
    for (int axis = 0; axis < kSides; ++axis) {
      column.side_mass_fluxes[axis] = {block.at(axis, at, axis),
                                       block.at(axis, moved(at, axis, 1), axis)};
    }
    if constexpr (Dimensions == 3) {
      if (k == 0) column.floor_mass_flux = block.at(2, at, 2);
      column.ceiling_mass_flux = block.at(2, moved(at, 2, 1), 2);
    }
  }

  /// In 3D the cell's floor is solved too, which completes the cell below.
  HOST_DEVICE void predict(Column& column, const Gas& below, const Gas& here, int k,
                           bool in_tile) const {
    const auto neighbour = [&](int axis, int side) {
      if (axis == 2) return side < 0 ? below.fraction : column.latest.fraction;
      return shared_.fractions[column.entry + side * step(axis)];
    };
    const auto profile = predict_fraction<Dimensions>(
        here.fraction, neighbour, [&](int axis) { return here.velocity[axis]; }, steepness_,
        shared_.spacing);
    UNROLL
    for (int axis = 0; axis < kSides; ++axis) {
      shared_.lower[axis][column.entry] = profile.lower(axis)[0];
      shared_.upper[axis][column.entry] = profile.upper(axis)[0];
    }
    if constexpr (Dimensions == 3) {
      if (in_tile && k >= 0) {
        const Real flux = recorded(
            2, {column.i, column.j, k},
            scalar_flux(column.floor_mass_flux, column.ceiling_fraction, profile.lower(2)[0]));
        if (k > 0) {
          shared_.end.at(variable_, {column.i, column.j, k - 1}) =
              below.scalar - multiply_add(shared_.spacing.dt_over_dx[2], flux - column.floor_flux,
                                          column.side_outflow);
        }
        column.floor_flux = flux;
      }
      column.ceiling_fraction = profile.upper(2)[0];
    }
  }

  HOST_DEVICE void solve_sides(Column& column, int k) const {
    const Int3 at{column.i, column.j, k};
    column.side_outflow = sum_over_axes<kSides>([&](int axis) {
      const auto through = [&](int side) {
        const int above = column.entry + side * step(axis);
        return recorded(
            axis, moved(at, axis, side),
            scalar_flux(column.side_mass_fluxes[axis][side],
                        shared_.upper[axis][above - step(axis)], shared_.lower[axis][above]));
      };
      return product(shared_.spacing.dt_over_dx[axis], through(1) - through(0));
    });
    if (Dimensions == 3) column.floor_mass_flux = column.ceiling_mass_flux;
    if (Dimensions < 3) shared_.end.at(variable_, at) = column.latest.scalar - column.side_outflow;
  }

  HOST_DEVICE Real recorded(int axis, const Int3& at, Real flux) const {
    if (records_)
      FluxRecorder<Shape>{table_, record_.slot, record_.register_faces}.scalar(axis, at, variable_,
                                                                               flux);
    return flux;
  }

  const PatchTable& table_;
  const PatchRecord& record_;
  bool records_;
  int pitch_;
  Real steepness_;
  Shared& shared_;
  Team team_;
  int variable_ = 0;
  std::array<Column, kTurns> columns_{};
};

template <class Real, int Dimensions>
struct AdvectScalars {
  PatchTable table;
  Bunch bunch;
  Tile tile;
  Real steepness;

  HOST_DEVICE void operator()(int tile_of_bunch, const Team& team) const {
    using March = ScalarMarch<Real, Dimensions>;
    const int tiles = tile.per_patch(table.layout.patch);
    const int item = tile_of_bunch / tiles;
    const PatchRecord& record = table.records[bunch.patches[item]];
    TEAM_SHARED typename March::Shared shared;
    shared.views.find(table, bunch.patches[item], bunch.first_scratch + item, team);
    if (team.lane == team.size - 1) {
      shared.mass_fluxes = table.mass_fluxes<Real>(bunch.first_scratch + item);
      shared.end = table.end<Real>(record);
      shared.spacing = Spacing<Real>::of(table, record);
    }
    March march(table, record, tile, tile_of_bunch - item * tiles, steepness, shared, team);
    for (int n = table.layout.first_scalar(); n < table.layout.variables; ++n) {
      team.synchronise();
      march.advect(n);
    }
  }
};

}  // namespace dispatch
