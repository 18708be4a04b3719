// Fills the slabs that stand in for neighbours which cannot be read in place. A slab's values
// depend on place, level and time alone, so two patches get the same flux for a face they share.
#pragma once

#include "patches/halo/boundary.hpp"
#include "patches/halo/prolongation.hpp"

namespace dispatch {

/// The next coarser level around a patch, continued beyond physical boundaries.
template <class Shape, class Rules>
struct CoarseStencil {
  const PatchTable& table;
  int patch;

  HOST_DEVICE Cell<Shape> read(const Int3& cell) const {
    const Image<Shape, Rules> image(table.domain, table.records[patch].key, cell,
                                    table.layout.patch / 2);
    return image.of(Source<Shape>(table, patch, image.original(), 1).read());
  }
  template <class Use>
  HOST_DEVICE void finer_source(const Int3& cell, const Use& use) const {
    if (table.patch_at(patch, 2 * cell) == kOutside) return;
    const Source<Shape> source(table, patch, cell, 1);
    if (source.is_finer()) use(source);
  }
};

template <class Shape, class Rules>
struct FillHalos {
  using Real = typename Shape::Real;
  static constexpr int kDimensions = Shape::kDimensions;

  PatchTable table;
  Bunch bunch;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const int scratch = bunch.first_scratch + item;
    const Needs needs = find_needs(patch, team);
    const int edge = table.layout.patch;
    const auto write = [&](int direction, const Int3& at, const Cell<Shape>& cell) {
      cell.write(table.halo_slab<Real>(scratch, direction),
                 slab(kDimensions, edge, direction, kHalo), at);
    };

    for_slabs(needs.coarser, edge / 2, 1, team, [&](int direction, const Int3& cell) {
      const Prolongation<Shape, Rules> children(CoarseStencil<Shape, Rules>{table, patch}, cell,
                                                table.root_inverse_dx);
      const Block<Real> block = table.halo_slab<Real>(scratch, direction);
      const Box box = slab(kDimensions, edge, direction, kHalo);
      NO_UNROLL
      for (int n = 0; n < 1 << kDimensions; ++n) {
        children.child(n).write(block, box, 2 * cell + child_offset(n));
      }
    });
    for_slabs(needs.finer_or_later, edge, kHalo, team, [&](int direction, const Int3& cell) {
      write(direction, cell, Source<Shape>(table, patch, cell, 0).read());
    });
    if (needs.outside == 0) return;

    TEAM_SHARED Views<Shape> views;
    views.find(table, patch, scratch, team);
    team.synchronise();
    for_slabs(needs.outside, edge, kHalo, team, [&](int direction, const Int3& cell) {
      const Image<Shape, Rules> image(table.domain, table.records[patch].key, cell, edge);
      write(direction, cell, image.of(views.read(image.original(), edge)));
    });
  }

 private:
  /// A bit for each direction whose slab comes from such a neighbour.
  struct Needs {
    unsigned coarser = 0, finer_or_later = 0, outside = 0;
  };

  HOST_DEVICE Needs find_needs(int patch, const Team& team) const {
    Needs needs;
    const int reach = direction_reach(kDimensions);
    for (int direction = kSelf - reach + team.lane; direction <= kSelf + reach;
         direction += team.size) {
      const int other = table.neighbour(patch, octant_towards(kDimensions, direction));
      if (other == kOutside) {
        needs.outside |= 1U << direction;
      } else if (table.records[other].key.level < table.records[patch].key.level) {
        needs.coarser |= 1U << direction;
      } else if (!table.reads_in_place(patch, other)) {
        needs.finer_or_later |= 1U << direction;
      }
    }
    return {team.either(needs.coarser), team.either(needs.finer_or_later),
            team.either(needs.outside)};
  }

  /// Shares out the cells of several slabs as one list, since most slabs are smaller than a team.
  template <class Body>
  HOST_DEVICE static void for_slabs(unsigned directions, int edge, int thickness, const Team& team,
                                    const Body& body) {
    if (directions == 0) return;
    int direction = -1;
    Box box{{}, {0, 0, 0}};
    for (int number = team.lane;; number += team.size) {
      while (number >= box.count()) {
        if (directions == 0) return;
        number -= box.count();
        direction = lowest_bit(directions);
        directions &= directions - 1;
        box = slab(kDimensions, edge, direction, thickness);
      }
      body(direction, box.cell(number));
    }
  }
};

}  // namespace dispatch
