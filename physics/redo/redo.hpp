// A first-order redo around cells that a substep has left inadmissible. It runs after the solver
// and only then, so that the solver pays nothing for it: on every face and edge of a failed cell
// it finds the solver's flux again and a first-order one, and applies the difference to both sides.
#pragma once

#include "physics/numerics/flux_recorder.hpp"
#include "physics/redo/flux_differences.hpp"
#include "physics/redo/marks.hpp"

namespace dispatch {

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
