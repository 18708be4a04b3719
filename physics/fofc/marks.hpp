// Which cells a substep has left inadmissible, and so which faces and edges must be corrected.
#pragma once

#include "physics/numerics/cfl_rate.hpp"

namespace dispatch {

/// Marks each failed cell with the round in which it first failed. Round 0 clears the marks.
template <class Equations>
struct MarkFailures {
  using Shape = AnyShapeOf<Equations>;

  PatchTable table;
  Bunch bunch;
  Equations equations;
  int round;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const auto state = table.end<typename Shape::Real>(table.records[patch]);
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      std::uint8_t& mark = table.mark(table.records[patch], at);
      if (round == 0) {
        mark = 0;
      } else if (mark == 0 &&
                 !equations.admissible(equations.primitive(
                     Cell<Shape>::read(state, at, table.layout.dimensions).centred()))) {
        mark = static_cast<std::uint8_t>(round);
        if (patch < table.own_patches) count_up(&table.tally->fallbacks, 1);
      }
    });
  }
};

/// Whether any of the cells around a face or an edge was marked in this round, or before it.
struct Touch {
  bool fresh = false;
  bool earlier = false;

  HOST_DEVICE bool is_first() const { return fresh && !earlier; }
};

/// The marks in and around a patch. Only neighbours that began a substep with it, on its level,
/// count: the others are reconciled by flux corrections.
struct Marks {
  const PatchTable& table;
  int patch, round;

  HOST_DEVICE int at(const Int3& cell) const {
    const int edge = table.layout.patch;
    const int direction = direction_of(cell, edge);
    if (direction == kSelf) return table.mark(table.records[patch], cell);
    const int other = table.patch_at(patch, cell);
    if (!table.reads_in_place(patch, other)) return 0;
    return table.mark(table.records[other], cell + -edge * sides_of(direction));
  }

  /// The face normal to one axis, or the edge normal to two.
  HOST_DEVICE Touch touching(const Int3& place, int axis, int other_axis = -1) const {
    const int corners = other_axis < 0 ? 2 : 4;
    Touch touch;
    NO_UNROLL
    for (int corner = 0; corner < corners; ++corner) {
      const int mark = at(moved(moved(place, axis, -(corner & 1)), other_axis, -(corner >> 1)));
      touch.fresh = touch.fresh || mark == round;
      touch.earlier = touch.earlier || (mark != 0 && mark < round);
    }
    return touch;
  }

  /// A box within `cells` that holds all those that touch a newly marked one.
  HOST_DEVICE Box affected(const Box& cells, const Team& team) const {
    const int dimensions = table.layout.dimensions;
    const int edge = table.layout.patch;
    Int3 least{edge, edge, edge};
    Int3 most{-edge, -edge, -edge};
    for_each_cell(grown(cells, dimensions, 1), team, [&](const Int3& cell) {
      if (at(cell) != round) return;
      for (int axis = 0; axis < 3; ++axis) {
        least[axis] = std::min(least[axis], cell[axis] - 1);
        most[axis] = std::max(most[axis], cell[axis] + 1);
      }
    });
    if (!team.any(least[0] < edge)) return {{}, {}};
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
      box.first[axis] = -static_cast<int>(team.max(-least[axis]));
      box.size[axis] = static_cast<int>(team.max(most[axis])) + 1 - box.first[axis];
    }
    return intersection(box, cells);
  }
};

}  // namespace dispatch
