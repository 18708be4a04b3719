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
  const PatchKey& key;
  const Leaves<Shape>& leaves;
  bool near_wall;

  HOST_DEVICE Cell<Shape> read(const Int3& cell) const {
    BoundaryImage<Shape, Rules> image(cell);
    if (near_wall) image = {table.domain, key, cell, table.layout.patch / 2};
    const Cell<Shape> original =
        HaloSource<Shape>(table, leaves, image.original(), 1).template read<Rules>();
    return near_wall ? image.of(original) : original;
  }
  template <class Use>
  HOST_DEVICE void finer_source(const Int3& cell, const Use& use) const {
    const HaloSource<Shape> source(table, leaves, cell, 1);
    if (source.is_finer()) use(source);
  }
};

template <class Shape, class Rules>
struct FillHalos {
  using Real = typename Shape::Real;
  static constexpr int kDimensions = Shape::kDimensions;

  PatchTable table;
  Bunch bunch;

  HOST_DEVICE void operator()(int share, const Team& team) const {
    const int item = small_quotient(share, bunch.teams);
    const int patch = bunch.patches[item];
    const int scratch = bunch.first_scratch + item;
    if (!table.needs_slabs(table.records[patch])) return;
    const PatchKey& key = table.records[patch].key;
    TEAM_SHARED Leaves<Shape> leaves;
    TEAM_SHARED Slabs slabs;
    leaves.find(table, patch, team);
    slabs.find(table, scratch, team);
    team.synchronise();

    using Leaf = typename Leaves<Shape>::Leaf;
    const unsigned own = team.vote(kDirections, [&](int direction) {
      return std::abs(direction - kSelf) <= direction_reach(kDimensions) &&
             (bunch.teams == 1 || team_for(key, direction) == share - item * bunch.teams);
    });
    const auto directions_of = [&](const auto& wanted) {
      return team.vote(kDirections, [&](int direction) {
        return std::abs(direction - kSelf) <= direction_reach(kDimensions) &&
               wanted(leaves.by_octant[octant_towards(kDimensions, direction)]);
      });
    };
    const unsigned outside =
        directions_of([](const Leaf& leaf) { return leaf.level == Leaves<Shape>::kNone; });
    const unsigned coarser = directions_of([](const Leaf& leaf) { return leaf.level == -1; });
    const unsigned finer_or_later = directions_of([](const Leaf& leaf) {
      return leaf.level == 1 || (leaf.level == 0 && leaf.fraction_done != 0);
    });

    slabs.for_cells(own & coarser, 1, team, [&](const Slab& slab, const Int3& cell) {
      const Prolongation<Shape, Rules> children(
          CoarseStencil<Shape, Rules>{table, key, leaves, outside != 0}, cell,
          table.root_inverse_dx);
      const Slab copy = slab;
      NO_UNROLL
      for (int n = 0; n < 1 << kDimensions; ++n)
        copy.write(2 * cell + child_offset(n), children.child(n));
    });
    // The last threads have had the least of that.
    const Team reversed{team.size - 1 - team.lane, team.size};
    slabs.for_cells(own & finer_or_later, 0, reversed, [&](const Slab& slab, const Int3& cell) {
      slab.write(cell, HaloSource<Shape>(table, leaves, cell, 0).template read<Rules>());
    });
    if ((own & outside) == 0) return;

    TEAM_SHARED Views<Shape> views;
    views.find(table, patch, scratch, team);
    team.synchronise();
    slabs.for_cells(own & outside, 0, team, [&](const Slab& slab, const Int3& cell) {
      const BoundaryImage<Shape, Rules> image(table.domain, key, cell, table.layout.patch);
      Cell<Shape> original = views.read(image.original(), table.layout.patch);
      UNROLL
      for (int axis = 0; axis < Shape::kFaces; ++axis) {
        const int side = side_of(cell[axis], table.layout.patch);
        if (side != 0 && table.domain.is_wall(key, axis, side) &&
            table.domain.boundary[axis][side > 0] == Boundary::reflect) {
          keep_field_through_wall(original, views, image.original(), axis, side > 0);
        }
      }
      slab.write(cell, image.of(original));
    });
  }

 private:
  /// One of three. A slab beyond a wall goes to the team that fills the slab of which it is an
  /// image.
  HOST_DEVICE int team_for(const PatchKey& key, int direction) const {
    const Int3 sides = sides_of(direction);
    const auto leaves = [&](int axis) {
      return sides[axis] != 0 && !table.domain.is_wall(key, axis, sides[axis]);
    };
    return leaves(0) == leaves(1) ? 2 : leaves(0) == leaves(2) ? 1 : 0;
  }

  /// Prepares a cell for a mirror that reverses the normal field. What crosses the wall itself, as
  /// beside a nozzle, must go on unreversed, or the wall's face would have two values.
  HOST_DEVICE void keep_field_through_wall(Cell<Shape>& cell, const Views<Shape>& views,
                                           const Int3& at, int axis, int side) const {
    const Int3 on_wall = moved(at, axis, side * table.layout.patch - at[axis]);
    const Real through = views.blocks[direction_of(at, table.layout.patch)].at(
        Shape::face_variable(axis), on_wall, axis);
    if constexpr (Rules::kEnergy >= 0) {
      const Real centre = between_faces(cell.face(axis, 0), cell.face(axis, 1));
      cell.values[Rules::kEnergy] += 2 * through * (through - centre);
    }
    cell.face(axis, 0) -= 2 * through;
    cell.face(axis, 1) -= 2 * through;
  }

  struct Slab {
    Block<Real> block;
    int depth, count;

    HOST_DEVICE Box box() const { return {block.first, {block.nx, block.ny, depth}}; }
    HOST_DEVICE void write(const Int3& at, const Cell<Shape>& cell) const {
      cell.write(Block<Real>(block), box(), at);
    }
  };

  struct Slabs {
    std::array<Slab, kDirections> by_direction;

    /// The team must synchronise before reading.
    HOST_DEVICE void find(const PatchTable& table, int scratch_slot, const Team& team) {
      const int reach = direction_reach(kDimensions);
      for (int direction = kSelf + reach - (team.size - 1 - team.lane); direction >= kSelf - reach;
           direction -= team.size) {
        const Box box = table.layout.halo_box(direction);
        by_direction[direction] = {table.halo_slab<Real>(scratch_slot, direction), box.size[2],
                                   box.count()};
      }
    }

    /// Shares out the cells of several slabs as one list, since most are smaller than a team. They
    /// are those of the patch's level (`coarsening` 0) or of the next coarser one (1).
    template <class Body>
    HOST_DEVICE void for_cells(unsigned directions, int coarsening, const Team& team,
                               const Body& body) const {
      const Slab* slab = nullptr;
      int count = 0;
      for (int number = team.lane;; number += team.size) {
        while (number >= count) {
          if (directions == 0) return;
          number -= count;
          slab = &by_direction[lowest_bit(directions)];
          directions &= directions - 1;
          count = slab->count >> coarsening * kDimensions;
        }
        Box box = slab->box();
        UNROLL
        for (int axis = 0; axis < kDimensions; ++axis) {
          box.first[axis] >>= coarsening;
          box.size[axis] >>= coarsening;
        }
        body(*slab, box.cell(number));
      }
    }
  };
};

}  // namespace dispatch
