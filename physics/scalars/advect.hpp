// One substep of every scalar on one tile of a patch, marching through planes in shared memory.
#pragma once

#include "physics/numerics/flux_recorder.hpp"
#include "physics/scalars/scheme.hpp"

namespace dispatch {

constexpr int kScalarTile = 16;  ///< The last tile of a row may be narrower.

HOST_DEVICE int scalar_tiles_along(const Layout& layout, int axis) {
  return (layout.cells().size[axis] + kScalarTile - 1) / kScalarTile;
}
HOST_DEVICE int scalar_tiles(const Layout& layout) {
  return scalar_tiles_along(layout, 0) * scalar_tiles_along(layout, 1);
}

template <class Real, int Dimensions>
class ScalarMarch {
 public:
  using Shape = dispatch::Shape<Real, 1, Dimensions, false>;
  static constexpr int kSides = std::min(Dimensions, 2);
  static constexpr int kPitch = kScalarTile + 2 * kHalo;
  using Plane = std::array<Real, Dimensions == 1 ? kPitch : kPitch * kPitch>;

  /// What the team shares.
  struct Planes {
    Views<Shape> views;
    std::array<Plane, 3> fractions;  ///< By k modulo 3.
    std::array<Plane, 2> lower, upper;  ///< Predicted on the faces along x and y.
    Plane ceiling, floor_flux, outflow;  ///< Of the cell below, while a plane is being solved.
  };

  HOST_DEVICE ScalarMarch(const PatchTable& table, int patch, int scratch_slot, int tile,
                          Real steepness, Planes& planes, const Team& team)
      : table_(table),
        record_(table.records[patch]),
        spacing_(Spacing<Real>::of(table, record_)),
        mass_fluxes_(table.mass_fluxes<Real>(scratch_slot)),
        start_(table.start<Real>(record_)),
        end_(table.end<Real>(record_)),
        steepness_(steepness),
        planes_(planes),
        team_(team),
        first_{tile % scalar_tiles_along(table.layout, 0) * kScalarTile,
               tile / scalar_tiles_along(table.layout, 0) * kScalarTile, 0} {}

  HOST_DEVICE void advect(int variable) {
    variable_ = variable;
    const int reach = Dimensions == 3 ? 1 : 0;
    for (int k = -2 * reach; k < 0; ++k) load(k);
    for (int k = -reach; k < table_.layout.cells().size[2] + reach; ++k) {
      load(k + reach);
      team_.synchronise();
      predict(k);
      team_.synchronise();
      if (k >= 0 && k < table_.layout.cells().size[2]) solve_sides(k);
    }
  }

 private:
  /// Calls `body(cell, entry)` for the tile's cells in plane k and those within a margin of them.
  template <int Margin, class Body>
  HOST_DEVICE void for_plane(int k, const Body& body) const {
    constexpr int kWidth = kScalarTile + 2 * Margin;
    const int end = table_.layout.patch + Margin;
    for (int n = team_.lane; n < (Dimensions == 1 ? kWidth : kWidth * kWidth); n += team_.size) {
      const int i = n % kWidth - Margin;
      const int j = Dimensions == 1 ? 0 : n / kWidth - Margin;
      const Int3 at = first_ + Int3{i, j, k};
      if (at[0] < end && at[1] < end) body(at, i + kHalo + (Dimensions == 1 ? 0 : kPitch * (j + kHalo)));
    }
  }
  HOST_DEVICE static int step(int axis) { return axis == 0 ? 1 : axis == 1 ? kPitch : 0; }
  HOST_DEVICE Plane& fractions(int k) const { return planes_.fractions[(k + 3) % 3]; }
  HOST_DEVICE const Block<Real>& view(const Int3& at) const {
    return planes_.views.blocks[direction_of(at, table_.layout.patch)];
  }
  HOST_DEVICE bool in_tile(const Int3& at) const {
    const auto within = [&](int axis) {
      return at[axis] >= first_[axis] && at[axis] < std::min(first_[axis] + kScalarTile, table_.layout.patch);
    };
    return within(0) && within(1);
  }

  HOST_DEVICE void load(int k) const {
    for_plane<kHalo>(k, [&](const Int3& at, int entry) {
      const Block<Real> block = view(at);
      fractions(k)[entry] = block.at(variable_, at) / block.at(0, at);
    });
  }

  HOST_DEVICE void predict(int k) const {
    for_plane<1>(k, [&](const Int3& at, int entry) {
      const Block<Real> block = view(at);
      const Real volume = reciprocal(block.at(0, at));
      const auto profile = predict_fraction<Dimensions>(
          fractions(k)[entry],
          [&](int axis, int side) { return fractions(axis == 2 ? k + side : k)[entry + side * step(axis)]; },
          [&](int axis) { return product(block.at(1 + axis, at), volume); }, steepness_, spacing_);
      UNROLL
      for (int axis = 0; axis < kSides; ++axis) {
        planes_.lower[axis][entry] = profile.lower(axis)[0];
        planes_.upper[axis][entry] = profile.upper(axis)[0];
      }
      if constexpr (Dimensions == 3) {
        if (!in_tile(at)) return;
        if (k >= 0) solve_floor(at, entry, profile.lower(2)[0]);
        planes_.ceiling[entry] = profile.upper(2)[0];
      }
    });
  }

  /// The floor of a cell completes the one below.
  HOST_DEVICE void solve_floor(const Int3& at, int entry, Real above) const {
    const Real through_floor = flux(2, at, planes_.ceiling[entry], above);
    if (at[2] > 0) {
      update(moved(at, 2, -1), multiply_add(spacing_.dt_over_dx[2], through_floor - planes_.floor_flux[entry], planes_.outflow[entry]));
    }
    planes_.floor_flux[entry] = through_floor;
  }

  HOST_DEVICE void solve_sides(int k) const {
    for_plane<0>(k, [&](const Int3& at, int entry) {
      const Real outflow = sum_over_axes<kSides>([&](int axis) {
        const auto through = [&](int side) {
          const int above = entry + side * step(axis);
          return flux(axis, moved(at, axis, side), planes_.upper[axis][above - step(axis)],
                      planes_.lower[axis][above]);
        };
        return product(spacing_.dt_over_dx[axis], through(1) - through(0));
      });
      if (Dimensions == 3) planes_.outflow[entry] = outflow;
      if (Dimensions < 3) update(at, outflow);
    });
  }

  HOST_DEVICE Real flux(int axis, const Int3& at, Real below, Real above) const {
    const Real value = scalar_flux(mass_fluxes_.at(axis, at, axis), below, above);
    if (record_.register_faces != 0) {
      FluxRecorder<Shape>{table_, record_.slot, record_.register_faces}.scalar(axis, at, variable_, value);
    }
    return value;
  }
  HOST_DEVICE void update(const Int3& at, Real outflow) const {
    end_.at(variable_, at) = start_.at(variable_, at) - outflow;
  }

  const PatchTable& table_;
  PatchRecord record_;
  Spacing<Real> spacing_;
  Block<Real> mass_fluxes_, start_, end_;
  Real steepness_;
  Planes& planes_;
  Team team_;
  Int3 first_;
  int variable_ = 0;
};

template <class Real, int Dimensions>
struct AdvectScalars {
  PatchTable table;
  Bunch bunch;
  Real steepness;

  HOST_DEVICE void operator()(int tile_of_bunch, const Team& team) const {
    using March = ScalarMarch<Real, Dimensions>;
    const int item = tile_of_bunch / scalar_tiles(table.layout);
    const int patch = bunch.patches[item];
    TEAM_SHARED typename March::Planes planes;
    planes.views.find(table, patch, bunch.first_scratch + item, team);
    March march(table, patch, bunch.first_scratch + item,
                tile_of_bunch % scalar_tiles(table.layout), steepness, planes, team);
    for (int n = table.layout.first_scalar(); n < table.layout.variables; ++n) {
      team.synchronise();
      march.advect(n);
    }
  }
};

}  // namespace dispatch
