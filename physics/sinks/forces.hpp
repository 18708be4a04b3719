// The forces between sinks and gas. Each is the exact opposite of the other.
#pragma once

#include "physics/kernels/formula_points.hpp"
#include "physics/sinks/corner.hpp"

namespace dispatch::sinks {

/// At the middle of the substep. The items are the corners of the patches of a bunch.
template <class Real>
struct PullGas {
  using Tile = Columns<3, 10>;
  using Triple = State<Real, 3>;
  static constexpr TeamPolicy kTeams{Tile::kThreads};

  PatchTable table;
  Bunch bunch;
  const Sinks* sinks;
  FieldPlace field;
  bool adds;  ///< To what the field holds.

  HOST_DEVICE void operator()(int item, const Team& team) const {
    if (adds && sinks->masses.count == 0) return;
    const PatchRecord& record = table.records[bunch.patches[item / 8]];
    const Block<Real> block = table.in_cells<Real>(bunch.first_scratch + item / 8, field);
    const int corner = item % 8, edge = table.layout.patch;
    const unsigned seams = seams_at(record.key, corner);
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
      const Corner<Real> from(table, record, *sinks, corner, beyond);
      for (int n = 0; n < Tile::tiles(box); ++n)
        fill(record, from, Tile::tile(box, n), block, team);
    }
  }

 private:
  static constexpr int kChunk = Tile::kThreads;
  static constexpr int kTerms = 3 * kMonomials;

  /// A bit for each axis along which the corner lies where the mesh repeats but gravity does not.
  HOST_DEVICE unsigned seams_at(const PatchKey& key, int corner) const {
    unsigned axes = 0;
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t index = key.index[axis] + (corner >> axis & 1);
      const bool is_end = index == 0 || index * table.layout.patch == table.domain.cells[axis]
                                                                          << key.level;
      const bool repeats = table.domain.boundary[axis][0] == Boundary::periodic;
      if (is_end && repeats && sinks->masses.periods[axis] == 0) axes |= 1U << axis;
    }
    return axes;
  }

  HOST_DEVICE void fill(const PatchRecord& record, const Corner<Real>& corner, const Box& tile,
                        const Block<Real>& block, const Team& team) const {
    // By axis and place in the tile. Beyond a wall they are those of the mirror image.
    TEAM_SHARED std::array<std::array<Real, 10>, 3> offsets, signs;
    TEAM_SHARED std::array<typename Corner<Real>::Seen, kChunk> seen;
    TEAM_SHARED std::array<std::array<float, kTerms + 1>, kChunk> terms;
    TEAM_SHARED std::array<Real, kTerms> far;
    team.synchronise();
    const ImagePoints points(table, record, 0);
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      for (int n = team.lane; n < tile.size[axis]; n += team.size) {
        const int index = tile.first[axis] + n;
        offsets[axis][n] = corner.offset(axis, points.original(moved({}, axis, index))[axis]);
        signs[axis][n] = points.sign<Real>(axis, index);
      }
    }
    for (int term = team.lane; term < kTerms; term += team.size) far[term] = 0;
    const auto offset = [&](const Int3& at) -> Triple {
      return {offsets[0][at[0]], offsets[1][at[1]], offsets[2][at[2]]};
    };
    std::array<typename Tile::template Private<Real>, 3> g;
    Tile::each(tile.size, team, [&](const Int3& at) { g[0][at] = g[1][at] = g[2][at] = 0; });

    for (int first = 0; first < sinks->masses.count; first += kChunk) {
      const int count = std::min(kChunk + 0, sinks->masses.count - first);
      bool has_near = false;
      for (int n = team.lane; n < count; n += team.size) {
        Expansion<float> expansion;
        seen[n] = corner.see(first + n, expansion);
        has_near = has_near || seen[n].is_near;
        UNROLL
        for (int term = 0; term < kTerms; ++term)
          terms[n][term] = expansion.terms[term / 3][term % 3];
      }
      has_near = team.any(has_near);
      for (int term = team.lane; term < kTerms; term += team.size) {
        Real sum = far[term];
        for (int n = 0; n < count; ++n) sum += seen[n].strength * terms[n][term];
        far[term] = sum;
      }
      for (int n = 0; has_near && n < count; ++n) {
        if (!seen[n].is_near) continue;
        const auto sink = seen[n];
        Tile::each(tile.size, team, [&](const Int3& at) {
          const Triple pull = sink.strength * corner.pull(sink.way, offset(at));
          UNROLL
          for (int axis = 0; axis < 3; ++axis) g[axis][at] += pull[axis];
        });
      }
      team.synchronise();
    }
    team.synchronise();
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const auto own = State<Real, kMonomials>::from([&](int n) { return far[3 * n + axis]; });
      Tile::each(tile.size, team, [&](const Int3& at) {
        g[axis][at] = signs[axis][at[axis]] * (g[axis][at] + quadratic(own, offset(at)));
      });
    }
    store(tile, g, block, team);
  }

  /// In a form whose part in x and y is the same all along a column.
  HOST_DEVICE static Real quadratic(const State<Real, kMonomials>& c, const Triple& at) {
    const Real x = at[0], y = at[1], z = at[2];
    return (c[0] + x * (c[1] + x * c[4] + y * c[5]) + y * (c[2] + y * c[7])) +
           z * ((c[3] + x * c[6] + y * c[8]) + z * c[9]);
  }

  template <class Values>
  HOST_DEVICE void store(const Box& tile, Values& g, const Block<Real>& block,
                         const Team& team) const {
    const Box all = table.layout.cells_with_halo(), part{tile.first + -1 * all.first, tile.size};
    Real* data = in_global_memory(block.data);
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (!adds) break;
      Tile::each_load(part, all.size, team, [&](const Int3& at, int cell) {
        g[axis][at] += data[axis * block.stride + cell];
      });
    }
    Tile::each(tile.size, team, [&](const Int3& at) {
      UNROLL
      for (int axis = 0; axis < 3; ++axis)
        data[axis * block.stride + all.number(tile.first + at)] = g[axis][at];
    });
  }
};

/// Adds to each sink's acceleration the opposite of what the gas has got from it in the substep.
/// The items are the corners of the patches of a bunch.
template <class Real>
struct PullSinks {
  using Tile = Columns<3, 8>;
  using Triple = State<Real, 3>;
  static constexpr TeamPolicy kTeams{Tile::kThreads};

  PatchTable table;
  Bunch bunch;
  const Sinks* sinks;
  double constant;       ///< G.
  std::int64_t* counts;  ///< By time bin, axis and sink.

  HOST_DEVICE void operator()(int item, const Team& team) const {
    if (sinks->masses.count == 0) return;
    const PatchRecord& record = table.records[bunch.patches[item / 8]];
    const Corner<Real> corner(table, record, *sinks, item % 8);
    const Box box = cells_at_corner(table.layout.patch, item % 8, 0);
    for (int n = 0; n < Tile::tiles(box); ++n) pull(record, corner, Tile::tile(box, n), team);
  }

 private:
  static constexpr int kChunk = Tile::kThreads;
  using Densities = typename Tile::template Private<Real>;

  HOST_DEVICE void pull(const PatchRecord& record, const Corner<Real>& corner, const Box& tile,
                        const Team& team) const {
    TEAM_SHARED std::array<typename Corner<Real>::Seen, kChunk> seen;
    const Real* start = in_global_memory(table.start<Real>(record).data);
    const Real* end = in_global_memory(table.end<Real>(record).data);
    Densities densities;
    Tile::each_load(tile, table.layout.cells().size, team, [&](const Int3& at, int cell) {
      densities[at] = Real(0.5) * (start[cell] + end[cell]);
    });
    const auto moments = weighted_sums<kMonomials>(
        tile, densities, team, [&](const Int3& cell) { return monomials(corner.offset(cell)); });
    // In the mean density, so that they fit single precision.
    const Real mean = moments[0] / static_cast<Real>(tile.count());
    const auto shape = State<float, kMonomials>::from(
        [&](int n) { return static_cast<float>(moments[n] / mean); });

    for (int first = 0; first < sinks->masses.count; first += kChunk) {
      const int count = std::min(kChunk + 0, sinks->masses.count - first);
      bool has_near = false;
      for (int n = team.lane; n < count; n += team.size) {
        Expansion<float> far;
        seen[n] = corner.see(first + n, far);
        has_near = has_near || seen[n].is_near;
        add(record, first + n, mean, far.weighted(shape));
      }
      has_near = team.any(has_near);
      for (int n = 0; has_near && n < count; ++n) {
        if (!seen[n].is_near) continue;
        const Triple way = seen[n].way;
        const Triple force = weighted_sums<3>(tile, densities, team, [&](const Int3& cell) {
          return corner.pull(way, corner.offset(cell));
        });
        if (team.lane == 0) add(record, first + n, 1, force);
      }
      team.synchronise();
    }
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
    return State<Real, Size>::from([&](int n) { return Tile::sum(tile.size, sums[n], team); });
  }

  /// `force` times `density` is that on the gas, from a strength of 1 and per volume of a cell.
  template <class Force>
  HOST_DEVICE void add(const PatchRecord& record, int sink, double density,
                       const Force& force) const {
    const double factor = -sinks->counts_per_pull * constant * density * table.cell_volume(record) *
                          square(table.inverse_dx(record, 0));
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double amount = std::floor(clamp_size(factor * force[axis], 0x1p62) + 0.5);
      if (!(abs(amount) > 0)) continue;
      count_up(&counts[(3 * record.time_bin + axis) * sinks->masses.count + sink],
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
