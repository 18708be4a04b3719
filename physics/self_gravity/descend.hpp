// The way down a cycle: the residuals of the leaves, and their means on all coarser grids.
#pragma once

#include "physics/numerics/slopes.hpp"
#include "physics/self_gravity/blended_density.hpp"
#include "physics/self_gravity/cycle.hpp"
#include "physics/self_gravity/surroundings.hpp"
#include "physics/self_gravity/wall_values.hpp"

namespace dispatch::poisson {

template <int Dimensions>
HOST_DEVICE void restrict_residual(const GridNode* nodes, int number, const Int3& size,
                                   const Int3& parent_size, const Team& team) {
  const GridNode& node = nodes[number];
  const float* fine = node.residual;
  float* coarse = nodes[node.parent].residual + Box{{}, parent_size}.number(node.corner);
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
    restrict_residual<Dimensions>(nodes, first + item, size, parent_size, team);
  }
};

/// Of the potential extrapolated in time. The items are the own patches.
template <class Real, int Dimensions>
struct FindResiduals {
  using Own = Columns<Dimensions, 16>;
  using Wide = Columns<Dimensions, 18>;
  static constexpr TeamPolicy kTeams{Wide::kThreads, Dimensions == 3 && sizeof(Real) == 4 ? 3 : 0};

  PatchTable table;
  Cycle cycle;
  const int* nodes_of_patches;
  Int3 size_below_root;  ///< Of a node.
  WallValues walls;

  HOST_DEVICE void operator()(int patch, const Team& team) const {
    TEAM_SHARED EqualNeighbours<Real, Dimensions> neighbours;
    TEAM_SHARED std::array<Real, Wide::kCells> potential;
    const PatchRecord& record = table.records[patch];
    const auto stored = StoredPotential<Real>::in(table, record.slot);
    const Box cells = table.layout.cells();
    const int number = nodes_of_patches[patch];
    const double reference = stored.offset(cycle.ahead);
    const unsigned unequal = neighbours.find(table, patch, cycle.ahead, reference, team);
    if (team.lane == 0) {
      const int middle = cells.number({cells.size[0] / 2, cells.size[1] / 2, cells.size[2] / 2});
      stored.header->lift = stored.difference(middle, static_cast<Real>(cycle.ahead));
      stored.header->rate_lift = stored.rates[middle];
    }
    Measures measures;
    for (int n = 0; n < Own::tiles(cells); ++n) {
      const Box tile = Own::tile(cells, n);
      typename Own::template Private<Real> densities;
      load_densities<Own, Real>(table, record, tile, densities, team);
      team.synchronise();
      neighbours.template gather<Wide>(grown(tile, Dimensions, 1), table.layout,
                                       static_cast<Real>(cycle.ahead), potential.data(), team);
      team.synchronise();
      complete_faces(patch, tile, unequal, reference, potential.data(), team);
      write_residuals(record, tile, densities, potential.data(), cycle.nodes[number].residual,
                      team);
      if (cycle.sums != nullptr) measure(record, tile, densities, potential.data(), measures, team);
    }
    if (cycle.sums != nullptr && team.lane == 0) report(record, measures, *stored.header);
    team.synchronise();
    restrict_residual<Dimensions>(cycle.nodes, number, cells.size,
                                  record.key.level > 0 ? cells.size : size_below_root, team);
  }

 private:
  struct Measures {
    double excess = 0, field = 0, pull = 0;
  };

  HOST_DEVICE static int index_of(const Int3& own) {
    return Wide::index(own + -1 * grown({}, Dimensions, 1).first);
  }

  /// Fills the cells beyond walls and beyond changes of level.
  HOST_DEVICE void complete_faces(int patch, const Box& tile, unsigned unequal, double reference,
                                  Real* potential, const Team& team) const {
    const PatchKey& key = table.records[patch].key;
    const unsigned at_walls = isolated_faces(table.domain, cycle.isolated, key);
    if ((at_walls | unequal) == 0) return;
    const UnequalNeighbours<Real, Dimensions> others{table, patch, cycle.ahead, at_walls};
    NO_UNROLL
    for (int face = 0; face < 2 * Dimensions; ++face) {
      const int axis = face / 2, side = 2 * (face % 2) - 1;
      const bool is_wall = (at_walls >> face & 1) != 0;
      if (!is_wall && (unequal >> direction_of_face(face) & 1) == 0) continue;
      const Box layer = intersection(tile, table.layout.cells().peel(face));
      for_each_cell(layer, team, [&](const Int3& at) {
        const int inside = index_of(at + -1 * tile.first);
        potential[inside + side * Wide::step(axis)] =
            is_wall
                ? static_cast<Real>(2 * (walls.at(table.domain, key, face, at) - reference)) -
                      potential[inside]
                : static_cast<Real>(others.matched(moved(at, axis, side), axis, side) - reference);
      });
    }
    team.synchronise();
  }

  template <class Densities>
  HOST_DEVICE void write_residuals(const PatchRecord& record, const Box& tile, Densities& densities,
                                   const Real* potential, float* residuals,
                                   const Team& team) const {
    const auto source = static_cast<Real>(cycle.source * square(table.dx(record, 0)));
    const auto background = static_cast<Real>(cycle.background);
    const Box cells = table.layout.cells();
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
    measures.excess += Own::sum(tile.size, excess, team);
    measures.field += 0.5 * Own::sum(tile.size, field, team);
    const Real most = Own::reduce(tile.size, pull, team, [](Real a, Real b) { return max(a, b); });
    measures.pull = max(measures.pull, 0.5 * most * square(table.inverse_dx(record, 0)));
  }

  HOST_DEVICE void report(const PatchRecord& record, const Measures& measures,
                          PotentialHeader& header) const {
    const double mean =
        static_cast<Real>(cycle.background) + measures.excess / table.layout.cells().count();
    header.mean_density = max(mean, 0.0);
    header.pull = measures.pull;
    cycle.sums[kExcessMass].add_atomically(measures.excess * table.cell_volume(record));
    cycle.sum(record.key.level, kWeight).add_atomically(header.mean_density);
    cycle.sum(record.key.level, kField).add_atomically(header.mean_density * measures.field);
  }
};

}  // namespace dispatch::poisson
