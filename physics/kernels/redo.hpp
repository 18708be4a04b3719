// A first-order redo around cells that a substep has left inadmissible. It runs after the solver
// and only then, so that the solver pays nothing for it: on every face and edge of a failed cell
// it finds the solver's flux again and a first-order one, and applies the difference to both sides.
#pragma once

#include "physics/numerics/flux_recorder.hpp"
#include "physics/scalars/scheme.hpp"

namespace dispatch {

/// Marks each failed cell with the round in which it first failed. Round 0 clears the marks.
template <class Scheme>
struct MarkFailures {
  using Shape = typename Scheme::Shape;

  PatchTable table;
  Bunch bunch;
  Scheme scheme;
  int round;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const auto state = table.end<typename Shape::Real>(table.records[patch]);
    const auto& equations = scheme.equations;
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      std::uint8_t& mark = table.mark(table.records[patch], at);
      if (round == 0) {
        mark = 0;
      } else if (mark == 0 && !equations.admissible(
                                  equations.primitive(Cell<Shape>::read(state, at).centred()))) {
        mark = static_cast<std::uint8_t>(round);
        if (patch < table.own_patches) count_up(&table.tally->fallbacks, 1);
      }
    });
  }
};

/// First-order less second-order fluxes, anywhere in one patch, from the start of the substep.
template <class Scheme>
struct FluxDifferences {
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;
  using Values = typename Shape::Values;

  const Scheme& scheme;
  const Views<Shape>& views;
  Block<Real> accelerations;
  Spacing<Real> spacing;
  int edge;

  OUT_OF_LINE Values on_face(int axis, const Int3& at) const {
    return face(axis, at, true).flux - face(axis, at, false).flux;
  }
  OUT_OF_LINE Real of_scalar(int variable, int axis, const Int3& at) const {
    const auto fraction = [&](const Int3& cell) {
      const Block<Real>& block = views.blocks[direction_of(cell, edge)];
      return quotient(block.at(variable, cell), block.at(0, cell));
    };
    const auto predicted = [&](const Int3& cell) {
      return predict_fraction<Shape::kDimensions>(
          fraction(cell), [&](int along, int side) { return fraction(moved(cell, along, side)); },
          [&](int along) { return primitive(cell).pick(1 + along); }, scheme.steepness, spacing);
    };
    const Int3 below = moved(at, axis, -1);
    return scalar_flux(face(axis, at, true).flux[0], fraction(below), fraction(at)) -
           scalar_flux(face(axis, at, false).flux[0], predicted(below).upper(axis)[0],
                       predicted(at).lower(axis)[0]);
  }
  OUT_OF_LINE Real on_edge(int along, const Int3& at) const {
    return field_on_edge(along, at, true) - field_on_edge(along, at, false);
  }

 private:
  struct Face {
    Values flux;
    Real weight;
  };

  OUT_OF_LINE Values primitive(const Int3& at) const {
    return scheme.equations.primitive(views.read(at, edge).centred());
  }

  OUT_OF_LINE typename Scheme::template CellProfile<Real> profile(const Int3& at,
                                                                  bool first_order) const {
    const Cell<Shape> cell = views.read(at, edge);
    State<Real, 3> normal_slopes{};
    for (int axis = 0; axis < Shape::kFaces; ++axis) {
      normal_slopes[axis] = normal_half_slope(cell.face(axis, 0), cell.face(axis, 1));
    }
    if (first_order) return Scheme::first_order(primitive(at), normal_slopes);
    const auto neighbour = [&](int axis, int side) { return primitive(moved(at, axis, side)); };
    return scheme.predict(primitive(at), neighbour, normal_slopes,
                          Gravity<Real, Real>::in(accelerations, at), spacing, [](bool) {});
  }

  OUT_OF_LINE Face face(int axis, const Int3& at, bool first_order) const {
    const Values left = profile(moved(at, axis, -1), first_order).upper(axis);
    const Values right = profile(at, first_order).lower(axis);
    const Values flux = scheme.flux(axis, left, right, spacing);
    return {flux, upwind_weight(flux[0], left[0], right[0], spacing.dt_over_dx[axis])};
  }

  OUT_OF_LINE Real field_on_edge(int along, const Int3& at, bool first_order) const {
    if constexpr (Shape::kFaces > 1) {
      const int a = (along + 1) % 3;
      const int b = (along + 2) % 3;
      const auto face_field = [&](int axis, const Int3& place) {
        const Face found = face(axis, place, first_order);
        return FaceField<Real>{electric_field_of_flux(found.flux, axis, along), found.weight};
      };
      EdgeStencil<Real> around{};
      NO_UNROLL
      for (int n = 0; n < 2; ++n) {
        around.a_faces[n] = face_field(a, moved(at, b, n - 1));
        around.b_faces[n] = face_field(b, moved(at, a, n - 1));
        for (int m = 0; m < 2; ++m) {
          const Int3 cell = moved(moved(at, a, m - 1), b, n - 1);
          around.cells[n][m] = electric_field(profile(cell, first_order).centre, along);
        }
      }
      return edge_field(around);
    }
    return 0;
  }
};

/// The marks in and around a patch. Only neighbours that began a substep with it, on its level,
/// count: the others are reconciled by flux corrections.
struct Marks {
  const PatchTable& table;
  int patch, round;

  OUT_OF_LINE int at(const Int3& cell) const {
    const int other = table.patch_at(patch, cell);
    if (!table.reads_in_place(patch, other)) return 0;
    const int edge = table.layout.patch;
    return table.mark(table.records[other], cell + -edge * sides_of(direction_of(cell, edge)));
  }

  /// Whether this round is the first to mark one of the cells around a face (one axis) or an edge.
  HOST_DEVICE bool newly_touch(const Int3& place, int axis, int other_axis = -1) const {
    bool touched = false;
    for (int corner = 0; corner < (other_axis < 0 ? 2 : 4); ++corner) {
      const int mark = at(moved(moved(place, axis, -(corner & 1)), other_axis, -(corner >> 1)));
      if (mark != 0 && mark < round) return false;
      touched = touched || mark == round;
    }
    return touched;
  }

  /// A box of the patch's cells that holds all those that touch a newly marked one.
  HOST_DEVICE Box affected(const Team& team) const {
    const int dimensions = table.layout.dimensions;
    const int edge = table.layout.patch;
    const Box cells = table.layout.cells();
    Int3 least{edge, edge, edge};
    Int3 most{-edge, -edge, -edge};
    for_each_cell(grown(cells, dimensions, 1), team, [&](const Int3& cell) {
      if (at(cell) != round) return;
      for (int axis = 0; axis < 3; ++axis) {
        least[axis] = std::min(least[axis], cell[axis] - 1);
        most[axis] = std::max(most[axis], cell[axis] + 1);
      }
    });
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
      box.first[axis] = std::max(0, -static_cast<int>(team.max(-least[axis])));
      const int last = std::min(cells.size[axis] - 1, static_cast<int>(team.max(most[axis])));
      box.size[axis] = std::max(0, last + 1 - box.first[axis]);
    }
    return box;
  }
};

template <class Scheme>
struct RedoAroundMarks {
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;
  using Values = typename Shape::Values;
  static constexpr int kDimensions = Shape::kDimensions;

  PatchTable table;
  Bunch bunch;
  Scheme scheme;
  int round;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const Marks marks{table, patch, round};
    const Box box = marks.affected(team);
    if (box.count() == 0) return;
    TEAM_SHARED Views<Shape> views;
    views.find(table, patch, bunch.first_scratch + item, team);
    team.synchronise();

    const PatchRecord& record = table.records[patch];
    const FluxDifferences<Scheme> differences{scheme, views,
                                              table.accelerations<Real>(bunch.first_scratch + item),
                                              Spacing<Real>::of(table, record), table.layout.patch};
    const Work work{marks, differences, table.end<Real>(record),
                    FluxRecorder<Shape, true>{table, record.slot, record.register_faces}};
    for_each_cell(box, team, [&](const Int3& at) { work.redo_cell(at); });
    if constexpr (Shape::kFaces > 1) {
      NO_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if (axis < kDimensions) {
          for_each_cell(box.faces(axis), team, [&](const Int3& at) { work.redo_face(axis, at); });
        }
        if (record.register_faces == 0 || (kDimensions == 2 && axis < 2)) continue;
        for_each_cell(box.faces((axis + 1) % 3).faces((axis + 2) % 3), team, [&](const Int3& at) {
          work.recorder.edge(axis, at, work.on_edge(axis, at));
        });
      }
    }
  }

 private:
  struct Work {
    Marks marks;
    FluxDifferences<Scheme> differences;
    Block<Real> state;
    FluxRecorder<Shape, true> recorder;

    HOST_DEVICE Real on_edge(int along, const Int3& at) const {
      const bool redone = marks.newly_touch(at, (along + 1) % 3, (along + 2) % 3);
      return redone ? differences.on_edge(along, at) : 0;
    }

    HOST_DEVICE void redo_cell(const Int3& at) const {
      NO_UNROLL
      for (int face = 0; face < 2 * kDimensions; ++face) {
        const int axis = face / 2;
        const Int3 place = moved(at, axis, face % 2);
        if (!marks.newly_touch(place, axis)) continue;
        const Values flux = differences.on_face(axis, place);
        recorder.flux(axis, place, flux);
        const Real inward = Real(1 - 2 * (face % 2)) * differences.spacing.dt_over_dx[axis];
        UNROLL
        for (int n = 0; n < Shape::kVariables; ++n) {
          if (Shape::face_axis(n) == kCellCentred) state.at(n, at) += inward * flux[n];
        }
        for (int n = Shape::kVariables; n < marks.table.layout.variables; ++n) {
          const Real carried = differences.of_scalar(n, axis, place);
          recorder.scalar(axis, place, n, carried);
          state.at(n, at) += inward * carried;
        }
      }
    }

    HOST_DEVICE void redo_face(int axis, const Int3& at) const {
      const auto difference = [&](int along, int across) {
        return on_edge(along, moved(at, across, 1)) - on_edge(along, at);
      };
      Real& field = state.at(Shape::face_variable(axis), at, axis);
      field = advance_face<kDimensions>(field, axis, difference, differences.spacing.dt_over_dx);
    }
  };
};

}  // namespace dispatch
