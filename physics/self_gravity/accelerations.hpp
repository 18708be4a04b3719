// The gas's own gravity in a patch and its halo, for the solver's kernel.
#pragma once

#include "physics/kernels/formula_points.hpp"
#include "physics/self_gravity/surroundings.hpp"

namespace dispatch::poisson {

/// At the middle of the substep. The items are the patches of a bunch.
template <class Real, int Dimensions, int Edge = 0>
struct FillAttraction {
  using Usual = FillAttraction<Real, Dimensions, Dimensions == 3 ? kUsualPatch : 0>;
  static constexpr int kDepth = Dimensions == 3 ? 10 : 20;
  using Own = Columns<Dimensions, 20, kDepth>;
  using Wide = Columns<Dimensions, 22, kDepth + 2>;
  using Value = Precise<Real>;
  static constexpr TeamPolicy kTeams{Wide::kThreads, Dimensions == 3 ? 2 : 0};

  PatchTable table;
  Bunch bunch;
  FieldPlace field;
  unsigned isolated;  ///< A bit for each axis that is not periodic.

  bool is_usual() const { return table.layout.is_usual(); }
  HOST_DEVICE Layout layout() const { return table.layout.known<Dimensions, Edge>(); }

  HOST_DEVICE void operator()(int item, const Team& team) const {
    TEAM_SHARED Neighbours<Real, Dimensions> neighbours;
    TEAM_SHARED std::array<Value, Wide::kCells> potential;
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    const double ahead = table.tick->time + 0.5 * table.dt(record) -
                         StoredPotential<Real>::in(table, record.slot).header->time;
    neighbours.find(table, patch, ahead, 0, team);
    const unsigned walls = isolated_faces(table.domain, isolated, record.key);
    const UnequalNeighbours<Real, Dimensions> others{
        neighbours, layout(), place_in_parent(record.key), static_cast<Real>(ahead), walls};
    const Block<Real> block = table.in_cells<Real>(bunch.first_scratch + item, field);
    const auto factors = State<Real, 3>::from(
        [&](int axis) { return static_cast<Real>(0.5 * table.inverse_dx(record, axis)); });

    Own::template each_tile<(Edge > 0 ? 2 : 1)>(layout().cells_with_halo(), [&](const Box& tile) {
      const Box wide = grown(tile, Dimensions, 1);
      team.synchronise();
      neighbours.template gather<Wide>(wide, layout(), others.ahead, potential.data(), team);
      team.synchronise();
      complete(others, wide, potential.data(), team);
      const Value* first = &potential[Wide::index(tile.first + -1 * wide.first)];
      differentiate(tile, first, factors, block, team);
      if (walls == 0) return;
      team.synchronise();
      look_inwards(walls, tile, first, factors, block, team);
    });
    if (walls == 0) return;
    team.synchronise();
    mirror(record, block, team);
  }

 private:
  HOST_DEVICE void complete(const UnequalNeighbours<Real, Dimensions>& others, const Box& wide,
                            Value* potential, const Team& whole) const {
    unsigned directions = table.multirate ? others.neighbours.unequal(whole) : 0;
    if (directions == 0) return;
    for (Team team = whole; directions != 0; directions &= directions - 1) {
      const Box part =
          intersection(wide, slab(Dimensions, layout().patch, lowest_bit(directions), kWideHalo));
      for_each_cell(part, team, [&](const Int3& at) {
        potential[Wide::index(at + -1 * wide.first)] = Value(others(at));
      });
      team = team.after(part.count());
    }
    whole.synchronise();
  }

  HOST_DEVICE void differentiate(const Box& tile, const Value* first, const State<Real, 3>& factors,
                                 const Block<Real>& block, const Team& team) const {
    const Box all = layout().cells_with_halo(), array{{}, all.size};
    Real* out = in_global_memory(block.data) + all.number(tile.first);
    Own::each(tile.size, team, [&](const Int3& at) {
      const Value* here = first + Wide::index(at);
      UNROLL
      for (int axis = 0; axis < Dimensions; ++axis) {
        out[axis * all.count() + array.number(at)] =
            factors[axis] * (here[-Wide::step(axis)] - here[Wide::step(axis)]);
      }
    });
  }

  /// The potential does not go on beyond an isolated side, so the cells on both sides of one take
  /// their differences from within. Those beyond are real if the mesh is periodic.
  HOST_DEVICE void look_inwards(unsigned walls, const Box& tile, const Value* first,
                                const State<Real, 3>& factors, const Block<Real>& block,
                                const Team& team) const {
    for (; walls != 0; walls &= walls - 1) {
      const int face = lowest_bit(walls), axis = face / 2, above = face % 2 * layout().patch;
      const Box all = layout().cells_with_halo();
      const Box layers{moved(all.first, axis, kHalo + above - 1),
                       moved(all.size, axis, 2 - all.size[0])};
      for_each_cell(intersection(tile, layers), team, [&](const Int3& at) {
        const int inward = State<int, 3>{at}.pick(axis) == above ? 1 : -1;
        const int step = inward * Wide::step(axis);
        const Value* here = first + Wide::index(at + -1 * tile.first);
        const Real change = 4 * (here[step] - *here) - (here[2 * step] - *here);
        block.at(axis, at) = factors.pick(axis) * static_cast<Real>(-inward) * change;
      });
    }
  }

  /// Beyond the mesh's walls, as gravity's formulas are.
  HOST_DEVICE void mirror(const PatchRecord& record, const Block<Real>& block,
                          const Team& team) const {
    const ImagePoints points(table, record, 0);
    NO_UNROLL
    for (int face = 0; face < 2 * Dimensions; ++face) {
      const int axis = face / 2, beyond = face % 2 == 0 ? -kHalo : layout().patch;
      if (!table.domain.is_wall(record.key, axis, 2 * (face % 2) - 1)) continue;
      const Box all = layout().cells_with_halo();
      const Box layers{moved(all.first, axis, kHalo + beyond),
                       moved(all.size, axis, kHalo - all.size[0])};
      for_each_cell(layers, team, [&](const Int3& at) {
        const Int3 original = points.original(at);
        UNROLL
        for (int n = 0; n < Dimensions; ++n) {
          block.at(n, at) = points.sign<Real>(n, at[n]) * block.at(n, original);
        }
      });
    }
  }
};

}  // namespace dispatch::poisson
