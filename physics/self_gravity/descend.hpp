// The way down a cycle: the residuals of the leaves, and their means on all coarser grids.
#pragma once

#include "physics/numerics/slopes.hpp"
#include "physics/self_gravity/blended_density.hpp"
#include "physics/self_gravity/cycle.hpp"
#include "physics/self_gravity/surroundings.hpp"
#include "physics/self_gravity/wall_values.hpp"

namespace dispatch::poisson {

/// A node's residuals, and the part of its parent's that they cover.
struct Restriction {
  float *fine, *coarse;

  HOST_DEVICE static Restriction of(const GridNode* nodes, int number, const Int3& parent_size) {
    const GridNode& node = nodes[number];
    return {node.residual, nodes[node.parent].residual + Box{{}, parent_size}.number(node.corner)};
  }
};

template <int Dimensions>
HOST_DEVICE void restrict_residual(const Restriction& arrays, const Int3& size,
                                   const Int3& parent_size, const Team& team) {
  const float* fine = in_global_memory(arrays.fine);
  float* coarse = in_global_memory(arrays.coarse);
  const Box cells{{}, size};
  for_each_cell(coarsened(cells, Dimensions), team, [&](const Int3& at) {
    const float* first = fine + cells.number(2 * at);
    float sum = 0;
    UNROLL
    for (int pair = 0; pair < 1 << Dimensions; pair += 2) {
      const float* row = first + cells.number(child_offset(pair));
      sum += row[0] + row[1];
    }
    coarse[Box{{}, parent_size}.number(at)] = 4.0F / (1 << Dimensions) * sum;
  });
}

template <int Dimensions>
struct RestrictParents {
  const GridNode* nodes;
  int first;
  Int3 size, parent_size;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    restrict_residual<Dimensions>(Restriction::of(nodes, first + item, parent_size), size,
                                  parent_size, team);
  }
};

/// Of the potential extrapolated in time. The items are the own patches.
template <class Real, int Dimensions, int Edge = 0>
struct FindResiduals {
  using Usual = FindResiduals<Real, Dimensions, Dimensions == 3 ? kUsualPatch : 0>;
  using Own = Columns<Dimensions, 16>;
  using Wide = Columns<Dimensions, 18>;
  static constexpr TeamPolicy kTeams{Wide::kThreads, Dimensions == 3 && sizeof(Real) == 4 ? 3 : 0};

  PatchTable table;
  Cycle cycle;
  const int* nodes_of_patches;
  Int3 size_below_root;  ///< Of a node.
  WallValues walls;

  bool is_usual() const { return table.layout.is_usual(); }
  HOST_DEVICE Layout layout() const { return table.layout.known<Dimensions, Edge>(); }

  HOST_DEVICE void operator()(int patch, const Team& team) const {
    TEAM_SHARED Neighbours<Real, Dimensions> neighbours;
    TEAM_SHARED Restriction residuals;
    TEAM_SHARED std::array<Real, Wide::kCells> potential;
    const PatchRecord& record = table.records[patch];
    const auto stored = StoredPotential<Real>::in(table, record.slot);
    const Box cells = layout().cells();
    const Int3 parent_size = record.key.level > 0 ? cells.size : size_below_root;
    const auto ahead = static_cast<Real>(cycle.ahead);

    // Each of these waits for memory several times, so each has its own warp.
    neighbours.find(table, patch, cycle.ahead, stored.offset(cycle.ahead), team);
    if (team.after(64).lane == 0)
      residuals = Restriction::of(cycle.nodes, nodes_of_patches[patch], parent_size);
    if (team.after(96).lane == 0) {
      const int middle = cells.number({cells.size[0] / 2, cells.size[1] / 2, cells.size[2] / 2});
      stored.header->lift = stored.difference(middle, ahead);
      stored.header->rate_lift = stored.rates[middle];
    }

    Measures measures;
    for (int n = 0; n < Own::tiles(cells); ++n) {
      const Box tile = Own::tile(cells, n);
      typename Own::template Private<Real> densities;
      load_densities<Own, Real>(table, record, cells.size, tile, densities, team);
      team.synchronise();
      neighbours.template gather<Wide>(grown(tile, Dimensions, 1), layout(), ahead,
                                       potential.data(), team);
      team.synchronise();
      complete_faces(record.key, neighbours, tile, potential.data(), team);
      write_residuals(record, tile, densities, potential.data(), residuals.fine, team);
      if (cycle.sums != nullptr) measure(record, tile, densities, potential.data(), measures, team);
    }
    team.synchronise();
    restrict_residual<Dimensions>(residuals, cells.size, parent_size, team);
    if (cycle.sums != nullptr && team.lane == 0) report(record, measures, *stored.header);
  }

 private:
  struct Measures {
    double excess = 0, field = 0, pull = 0;
  };

  HOST_DEVICE static int index_of(const Int3& own) {
    return Wide::index(own + -1 * grown({}, Dimensions, 1).first);
  }

  /// Fills the cells beyond walls and beyond changes of level.
  HOST_DEVICE void complete_faces(const PatchKey& key,
                                  const Neighbours<Real, Dimensions>& neighbours, const Box& tile,
                                  Real* potential, const Team& whole) const {
    const unsigned at_walls = isolated_faces(table.domain, cycle.isolated, key);
    const unsigned unequal = table.multirate ? neighbours.unequal(whole) : 0;
    if ((at_walls | unequal) == 0) return;
    const UnequalNeighbours<Real, Dimensions> others{neighbours, layout(), place_in_parent(key),
                                                     static_cast<Real>(cycle.ahead), at_walls};
    const double reference = neighbours.leaf_at(layout(), {}).offset;
    Team team = whole;
    NO_UNROLL
    for (int face = 0; face < 2 * Dimensions; ++face) {
      const int axis = face / 2, side = 2 * (face % 2) - 1;
      const bool is_wall = (at_walls >> face & 1) != 0;
      if (!is_wall && (unequal >> direction_of_face(face) & 1) == 0) continue;
      const Box layer = intersection(tile, layout().cells().peel(face));
      for_each_cell(layer, team, [&](const Int3& at) {
        const int inside = index_of(at + -1 * tile.first);
        potential[inside + side * Wide::step(axis)] =
            is_wall
                ? static_cast<Real>(2 * (walls.at(table.domain, key, face, at) - reference)) -
                      potential[inside]
                : static_cast<Real>(others.matched(moved(at, axis, side), axis, side) - reference);
      });
      team = team.after(layer.count());
    }
    whole.synchronise();
  }

  template <class Densities>
  HOST_DEVICE void write_residuals(const PatchRecord& record, const Box& tile, Densities& densities,
                                   const Real* potential, float* residuals,
                                   const Team& team) const {
    const auto source = static_cast<Real>(cycle.source * square(table.dx(record, 0)));
    const auto background = static_cast<Real>(cycle.background);
    const Box cells = layout().cells();
    const auto weights = cycle.weights_in<Real>();
    float* out = in_global_memory(residuals) + cells.number(tile.first);
    Own::each(tile.size, team, [&](const Int3& at) {
      const Real* here = potential + index_of(at);
      const Real laplacian = sum_over_axes<Dimensions>([&](int axis) {
        const int step = Wide::step(axis);
        return weights[axis] * ((here[step] - *here) + (here[-step] - *here));
      });
      out[cells.number(at)] = static_cast<float>(source * (densities[at] - background) - laplacian);
    });
  }

  template <class Densities>
  HOST_DEVICE void measure(const PatchRecord& record, const Box& tile, Densities& densities,
                           const Real* potential, Measures& measures, const Team& team) const {
    typename Own::template PerColumn<Real> excess{}, field{}, pull{};
    const auto background = static_cast<Real>(cycle.background);
    const auto weights = cycle.weights_in<Real>();
    Own::each(tile.size, team, [&](const Int3& at) { excess[at] += densities[at] - background; });
    // The field is smooth, so every other plane will do.
    const Int3 planes = Own::on_plane(tile.size, tile.size[Own::kLast] / 2);
    Columns<Dimensions, 16, 8>::each(planes, team, [&](const Int3& at) {
      const Real* here = potential + index_of(Own::on_plane(at, 2 * at[Own::kLast]));
      Real squares = 0, sizes = 0;
      UNROLL
      for (int axis = 0; axis < Dimensions; ++axis) {
        const Real change = here[Wide::step(axis)] - here[-Wide::step(axis)];
        squares += square(change);
        sizes += weights[axis] * abs(change);
      }
      field[at] += squares;
      pull[at] = max(pull[at], sizes);
    });
    using Three = State<Real, 3>;
    const Three all = Own::reduce(
        tile.size, team,
        [&](const Int3& at) {
          return Three{excess[at], field[at], pull[at]};
        },
        [](const Three& a, const Three& b) {
          return Three{a[0] + b[0], a[1] + b[1], max(a[2], b[2])};
        });
    if (team.lane != 0) return;
    measures.excess += all[0];
    measures.field += 0.5 * all[1];
    measures.pull = max(measures.pull, 0.5 * all[2] * square(table.inverse_dx(record, 0)));
  }

  HOST_DEVICE void report(const PatchRecord& record, const Measures& measures,
                          PotentialHeader& header) const {
    const double mean =
        static_cast<Real>(cycle.background) + measures.excess / layout().cells().count();
    header.mean_density = max(mean, 0.0);
    header.pull = measures.pull;
    cycle.sums[kExcessMass].add_atomically(measures.excess * table.cell_volume(record));
    cycle.sum(record.key.level, kWeight).add_atomically(header.mean_density);
    cycle.sum(record.key.level, kField).add_atomically(header.mean_density * measures.field);
  }
};

}  // namespace dispatch::poisson
