// Shares the mass among the nodes of the walls' lattice, with linear weights.
#pragma once

#include "physics/numerics/real.hpp"
#include "physics/self_gravity/blended_density.hpp"
#include "physics/self_gravity/wall_values.hpp"

namespace dispatch::poisson {

/// The items are the tiles of the own patches. The sums are integers, so their order cannot matter.
template <class Real, int Edge = 0>
struct DepositMass {
  using Usual = DepositMass<Real, kUsualPatch>;
  using Own = Columns<3, 16>;
  static constexpr int kMostNodes = 10;  ///< Along a tile, since an interval has two cells or more.

  PatchTable table;
  Lattice lattice;
  double counts_per_mass;
  std::int64_t* counts;

  bool is_usual() const { return table.layout.is_usual(); }
  HOST_DEVICE Layout layout() const {
    return Edge > 0 ? table.layout.known<3, Edge>() : table.layout;
  }

  HOST_DEVICE void operator()(int item, const Team& team) const {
    TEAM_SHARED std::array<std::array<std::array<Real, 16>, kMostNodes>, 3> weights;
    TEAM_SHARED std::array<Real, Own::kCount> plane;
    TEAM_SHARED std::array<std::array<Real, 16>, kMostNodes> rows;
    const Box cells = layout().cells();
    const int tiles = Own::tiles(cells), patch = item / tiles;
    const PatchRecord& record = table.records[patch];
    const Box tile = Own::tile(cells, item - patch * tiles);
    typename Own::template Private<Real> densities;
    load_densities<Own, Real>(table, record, cells.size, tile, densities, team);

    Box nodes;
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const auto place = [&](int n) {
        const bool is_used = axis < layout().dimensions;
        return is_used ? lattice.place(table.domain, record.key, axis, tile.first[axis] + n) : 0;
      };
      nodes.first[axis] = static_cast<int>(place(0));
      nodes.size[axis] =
          static_cast<int>(std::ceil(place(tile.size[axis] - 1))) + 1 - nodes.first[axis];
      for (int n = team.lane; n < 16 * nodes.size[axis]; n += team.size) {
        const int node = n / 16, cell = n % 16;
        const double distance = abs(place(cell) - (nodes.first[axis] + node));
        weights[axis][node][cell] = static_cast<Real>(max(0.0, 1 - distance));
      }
    }
    for (int k = 0; k < nodes.size[2]; ++k) {
      team.synchronise();
      typename Own::template PerColumn<Real> sums;
      Own::each_column(tile.size, team, [&](const Int3& at) { sums[at] = 0; });
      Own::each(tile.size, team,
                [&](const Int3& at) { sums[at] += weights[2][k][at[2]] * densities[at]; });
      Own::each_column(tile.size, team, [&](const Int3& at) { plane[Own::index(at)] = sums[at]; });
      team.synchronise();
      for_each_cell({{}, {tile.size[0], nodes.size[1], 1}}, team, [&](const Int3& at) {
        rows[at[1]][at[0]] = weighted(weights[1][at[1]].data(), &plane[at[0]], 16, tile.size[1]);
      });
      team.synchronise();
      for_each_cell({{}, {nodes.size[0], nodes.size[1], 1}}, team, [&](const Int3& at) {
        add(nodes.first + moved(at, 2, k),
            table.cell_volume(record) *
                weighted(weights[0][at[0]].data(), rows[at[1]].data(), 1, tile.size[0]));
      });
    }
  }

 private:
  HOST_DEVICE static Real weighted(const Real* weights, const Real* values, int step, int count) {
    Real sum = 0;
    for (int n = 0; n < count; ++n) sum += weights[n] * values[n * step];
    return sum;
  }

  HOST_DEVICE void add(const Int3& node, double mass) const {
    const Int3 wrapped{lattice.wrapped(0, node[0]), lattice.wrapped(1, node[1]),
                       lattice.wrapped(2, node[2])};
    count_up(&counts[Box{{}, lattice.nodes}.number(wrapped)],
             static_cast<std::int64_t>(min(0x1p62, mass * counts_per_mass + 0.5)));
  }
};

/// Turns the sums into numbers, and clears them.
struct TakeCounts {
  static constexpr int kPerItem = 1024;

  std::int64_t* counts;
  float* masses;
  int nodes;
  float mass_per_count;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int end = std::min(nodes, (item + 1) * kPerItem);
    for (int n = item * kPerItem + team.lane; n < end; n += team.size) {
      masses[n] = mass_per_count * static_cast<float>(counts[n]);
      counts[n] = 0;
    }
  }
};

}  // namespace dispatch::poisson
