// Fills the children of patches that are being refined. The parents' halo slabs must be filled.
#pragma once

#include "patches/halo/prolongation.hpp"

namespace dispatch {

template <class Shape, class Rules>
struct RefinePatches {
  using Real = typename Shape::Real;
  static constexpr int kChildren = 1 << Shape::kDimensions;

  PatchTable table;
  Bunch bunch;
  std::byte* const* child_slots;  ///< kChildren for each patch of the table.

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const int edge = table.layout.patch;
    TEAM_SHARED Views<Shape> views;
    TEAM_SHARED Leaves<Shape> leaves;
    leaves.find(table, patch, team);
    views.find(table, patch, bunch.first_scratch + item, team);
    team.synchronise();

    double added = 0;  // Where the children's field alone holds more energy than their parent.
    for_each_cell(table.layout.cells(), team, [&](const Int3& cell) {
      Prolongation<Shape, Rules> children(Stencil{table, leaves, views}, cell,
                                          table.root_inverse_dx);
      const bool kept = children.keep_energy();
      if (!kept) count_up(&table.tally->fallbacks, 1);
      const Int3 half{2 * cell[0] / edge, 2 * cell[1] / edge, 2 * cell[2] / edge};
      std::byte* slot = child_slots[kChildren * patch + half[0] + 2 * half[1] + 4 * half[2]];
      NO_UNROLL
      for (int n = 0; n < kChildren; ++n) {
        const Cell<Shape> child = children.child(n);
        child.write(table.state<Real>(slot, 0), table.layout.cells(),
                    2 * cell + -edge * half + child_offset(n));
        if constexpr (Rules::kEnergy >= 0) {
          if (!kept) added += child.values[Rules::kEnergy] - children.parent()[Rules::kEnergy];
        }
      }
    });
    if constexpr (Rules::kEnergy >= 0) {
      added = team.sum(added) * table.domain.cell_volume(table.records[patch].key.level + 1);
      if (team.lane == 0 && added != 0) table.tally->added.floor_energy.add_atomically(added);
    }
  }

 private:
  struct Stencil {
    const PatchTable& table;
    const Leaves<Shape>& leaves;
    const Views<Shape>& views;

    HOST_DEVICE Cell<Shape> read(const Int3& cell) const {
      return views.read(cell, table.layout.patch);
    }
    template <class Use>
    HOST_DEVICE void finer_source(const Int3& cell, const Use& use) const {
      const HaloSource<Shape> source(table, leaves, cell, 0);
      if (source.is_finer()) use(source);
    }
  };
};

}  // namespace dispatch
