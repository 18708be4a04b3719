// The forces between sinks and gas. Each is the exact opposite of the other.
#pragma once

#include "physics/kernels/formula_points.hpp"
#include "physics/sinks/corner.hpp"

namespace dispatch::sinks {

/// At the middle of the substep. The items are the corners of the patches of a bunch.
template <class Real, int Edge = 0>
struct PullGas {
  using Usual = PullGas<Real, kUsualPatch>;
  using Tile = Columns<3, 10>;
  using Triple = State<Real, 3>;
  static constexpr TeamPolicy kTeams{Tile::kThreads, sizeof(Real) == 4 ? 5 : 3};

  PatchTable table;
  Bunch bunch;
  const Sinks* sinks;
  FieldPlace field;
  bool adds;           ///< To what the field holds.
  unsigned seam_axes;  ///< A bit for each along which the mesh repeats but gravity does not.

  bool is_usual() const { return table.layout.is_usual(); }
  HOST_DEVICE Layout layout() const { return table.layout.known<3, Edge>(); }

  HOST_DEVICE void operator()(int item, const Team& team) const {
    TEAM_SHARED Corner<Real> from;
    TEAM_SHARED SinkSet near;
    if (adds && sinks->masses.count == 0) return;
    const PatchRecord& record = table.records[bunch.patches[item / 8]];
    const Block<Real> block = table.in_cells<Real>(bunch.first_scratch + item / 8, field);
    const int corner = item % 8, edge = layout().patch;
    const unsigned seams = seam_axes == 0 ? 0 : seam_axes & ends_at(record.key, corner);
    for (unsigned beyond = 0; beyond <= seams; ++beyond) {
      if ((beyond & ~seams) != 0) continue;
      Box box = cells_at_corner(edge, corner, kHalo);
      UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if ((seams >> axis & 1) == 0) continue;
        const bool is_halo = (beyond >> axis & 1) != 0, is_upper = (corner >> axis & 1) != 0;
        box.size[axis] = is_halo ? kHalo : edge / 2;
        if (is_halo == is_upper) box.first[axis] = is_halo ? edge : 0;
      }
      from.find(table, record, *sinks, corner, beyond, team);
      team.synchronise();
      State<Real, kDerivatives> own{};
      from.survey(near, team, [&](int /*sink*/, Real strength, const Expansion<float>& far) {
        own = own + strength * converted<Real>(far.derivatives);
      });
      const Expansion<Real> far{Tile::sum_over_team(own, team)};
      // One tile covers the usual box, so the sums need not stay in registers for another.
      for (int n = 0; n < (Edge > 0 ? 1 : Tile::tiles(box)); ++n)
        fill(record, from, near, far, Edge > 0 ? box : Tile::tile(box, n), block, team);
    }
  }

 private:
  /// A bit for each axis along which the corner lies at an end of the box.
  HOST_DEVICE unsigned ends_at(const PatchKey& key, int corner) const {
    unsigned axes = 0;
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t index = key.index[axis] + (corner >> axis & 1);
      if (index == 0 || index * layout().patch == table.domain.cells[axis] << key.level)
        axes |= 1U << axis;
    }
    return axes;
  }

  HOST_DEVICE void fill(const PatchRecord& record, const Corner<Real>& corner, const SinkSet& near,
                        const Expansion<Real>& far, const Box& tile, const Block<Real>& block,
                        const Team& team) const {
    // By axis and place in the tile. Beyond a wall they are those of the mirror image.
    TEAM_SHARED std::array<std::array<Real, 10>, 3> offsets, signs;
    const Int3 extent = Tile::padded(tile.size);
    const ImagePoints points(table, record, 0);
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      for (int n = team.after(32 * axis).lane; n < extent[axis]; n += team.size) {
        const Int3 at = moved({}, axis, tile.first[axis] + n);
        offsets[axis][n] =
            corner.offset(axis, bunch.at_walls ? points.original(at)[axis] : at[axis]);
        signs[axis][n] = bunch.at_walls ? points.sign<Real>(axis, at[axis]) : 1;
      }
    }
    team.synchronise();
    const auto offset = [&](const Int3& at) -> Triple {
      return {offsets[0][at[0]], offsets[1][at[1]], offsets[2][at[2]]};
    };
    std::array<typename Tile::template Private<Real>, 3> g;
    const auto flip_beyond_walls = [&] {
      if (!bunch.at_walls) return;
      UNROLL
      for (int axis = 0; axis < 3; ++axis)
        Tile::each(extent, team, [&](const Int3& at) { g[axis][at] *= signs[axis][at[axis]]; });
    };
    const Box all = layout().cells_with_halo(), part{tile.first + -1 * all.first, tile.size};
    Real* data = in_global_memory(block.data);
    Tile::each_load(part, all.size, team, [&](const Int3& at, int cell) {
      UNROLL
      for (int axis = 0; axis < 3; ++axis) g[axis][at] = adds ? data[axis * all.count() + cell] : 0;
    });
    flip_beyond_walls();
    Tile::each(extent, team, [&](const Int3& at) {
      const Triple place = offset(at);
      const Triple pull = far.about({place[0], place[1], 0}).on_z_axis(place[2]);
      UNROLL
      for (int axis = 0; axis < 3; ++axis) g[axis][at] += pull[axis];
    });
    near.for_each([&](int sink) {
      const auto seen = corner.see(sink);
      Tile::each(extent, team, [&](const Int3& at) {
        const Triple pull = corner.pull(seen.way, offset(at), seen.strength);
        UNROLL
        for (int axis = 0; axis < 3; ++axis) g[axis][at] += pull[axis];
      });
    });
    flip_beyond_walls();
    Tile::each(tile.size, team, [&](const Int3& at) {
      UNROLL
      for (int axis = 0; axis < 3; ++axis)
        data[axis * all.count() + all.number(tile.first + at)] = g[axis][at];
    });
    team.synchronise();
  }
};

/// Adds to each sink's acceleration the opposite of what the gas has got from it in the substep.
/// The items are the corners of the patches of a bunch.
template <class Real, int Edge = 0>
struct PullSinks {
  using Usual = PullSinks<Real, kUsualPatch>;
  using Tile = Columns<3, 8>;
  using Triple = State<Real, 3>;
  static constexpr TeamPolicy kTeams{Tile::kThreads, sizeof(Real) == 4 ? 16 : 8};

  PatchTable table;
  Bunch bunch;
  const Sinks* sinks;
  double constant;       ///< G.
  std::int64_t* counts;  ///< By copy, time bin, axis and sink.

  bool is_usual() const { return table.layout.is_usual(); }
  HOST_DEVICE Layout layout() const { return table.layout.known<3, Edge>(); }

  HOST_DEVICE void operator()(int item, const Team& team) const {
    if (sinks->masses.count == 0) return;
    const PatchRecord& record = table.records[bunch.patches[item / 8]];
    TEAM_SHARED Corner<Real> corner;
    corner.find(table, record, *sinks, item % 8, 0, team);
    const Box box = cells_at_corner(layout().patch, item % 8, 0);
    const int first_row = 3 * (item % sinks->copies * kTimeBins + record.time_bin);
    Tile::each_tile({{}, box.size}, [&](const Box& tile) {
      pull(record, corner, {box.first + tile.first, tile.size}, first_row, team);
    });
  }

 private:
  using Densities = typename Tile::template Private<Real>;

  HOST_DEVICE void pull(const PatchRecord& record, const Corner<Real>& corner, const Box& tile,
                        int first_row, const Team& team) const {
    TEAM_SHARED SinkSet near;
    const Real* start = in_global_memory(table.start<Real>(record).data);
    const Real* end = in_global_memory(table.end<Real>(record).data);
    Densities densities;
    Tile::each_load(tile, layout().cells().size, team, [&](const Int3& at, int cell) {
      densities[at] = Real(0.5) * (start[cell] + end[cell]);
    });
    team.synchronise();
    const auto moments = weighted_sums<kMonomials>(
        tile, densities, team, [&](const Int3& cell) { return monomials(corner.offset(cell)); });
    // In the mean density, so that they fit single precision.
    const Real mean = moments[0] / static_cast<Real>(tile.count());
    const auto shape = converted<float>(reciprocal(mean) * moments);
    const double factor = -sinks->counts_per_pull * constant * table.cell_volume(record) *
                          square(table.inverse_dx(record, 0));
    corner.survey(near, team, [&](int sink, Real /*strength*/, const Expansion<float>& far) {
      add(first_row, sink, factor * mean, far.weighted(shape));
    });
    team.synchronise();
    near.for_each([&](int sink) {
      const Triple way = corner.see(sink).way;
      const Triple force = weighted_sums<3>(tile, densities, team, [&](const Int3& cell) {
        return corner.pull(way, corner.offset(cell), 1);
      });
      if (team.lane == 0) add(first_row, sink, factor, force);
    });
  }

  template <int Size, class Weights>
  HOST_DEVICE static State<Real, Size> weighted_sums(const Box& tile, Densities& densities,
                                                     const Team& team, const Weights& weights) {
    std::array<typename Tile::template PerColumn<Real>, Size> sums;
    Tile::each_column(tile.size, team, [&](const Int3& at) {
      UNROLL
      for (int n = 0; n < Size; ++n) sums[n][at] = 0;
    });
    Tile::each(tile.size, team, [&](const Int3& at) {
      const State<Real, Size> own = densities[at] * weights(tile.first + at);
      UNROLL
      for (int n = 0; n < Size; ++n) sums[n][at] += own[n];
    });
    State<Real, Size> total{};
    Tile::in_turn(tile.size, team, [&](const Int3& at) {
      total = total + State<Real, Size>::from([&](int n) { return sums[n][at]; });
    });
    return Tile::sum_over_team(total, team);
  }

  template <class Force>
  HOST_DEVICE void add(int first_row, int sink, double factor, const Force& force) const {
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double amount = std::floor(clamp_size(factor * force[axis], 0x1p62) + 0.5);
      if (!(abs(amount) > 0)) continue;
      count_up(&counts[(first_row + axis) * sinks->masses.count + sink],
               static_cast<std::int64_t>(amount));
    }
  }
};

/// Writes to the table's rates those at which the gas can follow the sinks' pull and motion.
struct LeastRates {
  static constexpr TeamPolicy kTeams{32};

  PatchTable table;
  Bunch bunch;
  const Sinks* sinks;
  double cfl;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    const PointMasses& masses = sinks->masses;
    const double half = 0.5 * table.layout.patch, time = table.tick->time;
    const Vector centre{PatchPoints(table, record, time).point_at({half, half, half}).position};
    const auto inverse_dx = Vector::from([&](int axis) { return table.inverse_dx(record, axis); });
    double pull = 0, crossings = 0;
    for (int n = team.lane; n < masses.count; n += team.size) {
      const Vector way = masses.towards(n, centre, time);
      const auto gap = Vector::from(
          [&](int axis) { return max(0.0, abs(way[axis]) - half * table.dx(record, axis)); });
      pull += masses.each[n].strength * reciprocal(max(dot(gap, gap), square(masses.radius) / 2));
      if (dot(gap, gap) * square(inverse_dx[0]) > square(half)) continue;
      const auto speeds =
          Vector::from([&](int axis) { return abs(masses.each[n].velocity[axis]); });
      crossings = max(crossings, dot(speeds, inverse_dx));
    }
    // In a substep, the pull adds at most a quarter to the Courant number.
    const double rate = max(sqrt(4 * cfl * team.sum(pull) * sqrt(dot(inverse_dx, inverse_dx))),
                            team.max(crossings));
    if (team.lane == 0) table.rates[patch] = rate;
  }
};

}  // namespace dispatch::sinks
