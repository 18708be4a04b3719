// Boundaries at which the user's formulas give the gas.
#pragma once

#include "physics/kernels/formula_points.hpp"
#include "physics/numerics/cfl_rate.hpp"

namespace dispatch {

struct LoadedInflows {
  /// The lower and upper one of each axis: `where`, then the variables. None without an inflow.
  std::array<LoadedFormulas, 6> sides{};
  const Double3* frame_velocity = nullptr;  ///< As in SolverRequests.
};
constexpr int kWhere = 0, kFirstInflowVariable = 1;

/// A cell beyond an inflow. In a corner of the box, it is the image of one beyond that side only.
template <class Shape, class Equations>
struct InflowCell {
  using Real = typename Shape::Real;

  const LoadedFormulas& formulas;
  const ImagePoints& points;
  int dimensions;
  int normal;  ///< The axis.
  Int3 at;
  BoundaryImage<Shape, Equations> image;
  const Double3* frame_velocity;

  /// Whether `where` holds in the next cell along an axis too.
  HOST_DEVICE bool holds_beyond(int axis, int side) const {
    return holds_in(formulas, points, moved(at, axis, 2 * side - 1));
  }

  /// The primitive variables, with the field on faces. `values` are those at the centre.
  template <class Values>
  HOST_DEVICE Cell<Shape> given(const Values& values) const {
    return image.of(Cell<Shape>::from([&](int n, int axis, int side) {
      if (axis == kCellCentred || axis >= dimensions) {
        const double value = values[kFirstInflowVariable + n];
        const bool is_boosted = GasLike<Equations> && n >= 1 && n <= 3 && frame_velocity != nullptr;
        return static_cast<Real>(is_boosted ? value - (*frame_velocity)[n - 1] : value);
      }
      return axis == normal ? 0 : field_on(formulas, points, at, axis, side);
    }));
  }

 private:
  /// At a cell's centre, or `shift` cells from it along an axis.
  HOST_DEVICE static FormulaPoint point(const ImagePoints& points, const Int3& cell,
                                        int shifted = -1, double shift = 0) {
    const auto along = [&](int axis) {
      return points.coordinate(axis, cell[axis], axis == shifted ? shift : 0);
    };
    return points.point({along(0), along(1), along(2)});
  }
  OUT_OF_LINE static bool holds_in(const LoadedFormulas& formulas, const ImagePoints& points,
                                   Int3 cell) {
    return formulas(point(points, cell))[kWhere] != 0;
  }
  OUT_OF_LINE static Real field_on(const LoadedFormulas& formulas, const ImagePoints& points,
                                   Int3 cell, int axis, int side) {
    const auto values = formulas(point(points, cell, axis, side - 0.5));
    constexpr int kFirst = kFirstInflowVariable + Shape::face_variable(0);
    return static_cast<Real>(axis == 0 ? values[kFirst] : values[kFirst + (axis == 1 ? 1 : 2)]);
  }
};

/// The side through which gas enters in a direction, or -1. Where two meet, the later axis holds.
HOST_DEVICE int inflow_side(const PatchTable& table, const PatchKey& key,
                            const LoadedInflows& inflows, int direction) {
  const Int3 sides = sides_of(direction);
  int found = -1;
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (sides[axis] == 0 || !table.domain.is_wall(key, axis, sides[axis])) continue;
    const int side = 2 * axis + (sides[axis] > 0 ? 1 : 0);
    if (inflows.sides[side].count > 0) found = side;
  }
  return found;
}

/// Calls `body(cell, values, direction)` wherever gas enters, within `thickness` of a patch.
template <class Shape, class Equations, class Body>
HOST_DEVICE void for_inflow_cells(const PatchTable& table, const PatchRecord& record,
                                  const LoadedInflows& inflows, double time, int thickness,
                                  Team team, const Body& body) {
  unsigned directions = team.vote(kDirections, [&](int direction) {
    return inflow_side(table, record.key, inflows, direction) >= 0;
  });
  for (; directions != 0; directions &= directions - 1) {
    const int direction = lowest_bit(directions);
    if (std::abs(direction - kSelf) > direction_reach(table.layout.dimensions)) continue;
    const int side = inflow_side(table, record.key, inflows, direction);
    const Box box = slab(table.layout.dimensions, table.layout.patch, direction, thickness);
    const ImagePoints points(table, record, time, side / 2);
    for_each_point(box, team, inflows.sides[side], points, WithoutState{},
                   [&](const Int3& at, const auto& values) {
                     // A condition that is NaN counts as true, so that the rates show it.
                     if (values[kWhere] == 0) return;
                     const InflowCell<Shape, Equations> cell{
                         inflows.sides[side],
                         points,
                         table.layout.dimensions,
                         side / 2,
                         at,
                         {table.domain, record.key, at, table.layout.patch, side / 2},
                         inflows.frame_velocity};
                     body(cell, values, direction);
                   });
    team = team.after(box.count());
  }
}

/// Overwrites the halo slabs that the ordinary boundaries have filled.
template <class Equations>
struct FillInflows {
  using Shape = AnyShapeOf<Equations>;
  using Real = typename Shape::Real;

  PatchTable table;
  Bunch bunch;
  Equations equations;
  LoadedInflows inflows;

  HOST_DEVICE void operator()(int share, const Team& team) const {
    const int item = small_quotient(share, bunch.teams);
    const PatchRecord& record = table.records[bunch.patches[item]];
    if (!table.touches_wall(record)) return;
    for_inflow_cells<Shape, Equations>(
        table, record, inflows, table.tick->time, table.layout.slab_thickness(),
        team.among(bunch.teams, share - item * bunch.teams),
        [&](const auto& cell, const auto& values, int direction) {
          write(cell, values, table.halo_slab<Real>(bunch.first_scratch + item, direction),
                table.layout.halo_box(direction));
        });
  }

 private:
  /// Two kinds of face keep the ordinary boundary's field: those normal to the side, which follow
  /// from div B = 0, and those shared with a cell outside the inflow, whose energy allows for that
  /// field.
  template <class Values>
  HOST_DEVICE void write(const InflowCell<Shape, Equations>& place, const Values& values,
                         const Block<Real>& block, const Box& box) const {
    const Int3& at = place.at;
    Cell<Shape> gas = place.given(values);
    UNROLL
    for (int face = 0; face < 2 * Shape::kFaces; ++face) {
      const int axis = face / 2, side = face % 2;
      if (axis >= place.dimensions) continue;
      Real& stored = block.at(Shape::face_variable(axis), moved(at, axis, side), axis);
      if (axis == place.normal || !place.holds_beyond(axis, side)) {
        gas.face(axis, side) = stored;
      } else if (side == 0 || at[axis] + 1 == box.first[axis] + box.size[axis]) {
        stored = gas.face(axis, side);
      }
    }
    const auto u = equations.conserved(gas.centred());
    UNROLL
    for (int n = 0; n < Shape::kVariables; ++n) {
      if (Shape::face_axis(n) == kCellCentred || Shape::face_axis(n) >= place.dimensions)
        block.at(n, at) = u[n];
    }
    for (int n = Shape::kVariables; n < table.layout.scalars.end(); ++n) {
      block.at(n, at) = u[0] * static_cast<Real>(values[kFirstInflowVariable + n]);
    }
    if constexpr (Adiabatic<Equations>) {
      if (!table.layout.internal_energy.exists()) return;
      block.at(table.layout.internal_energy.first, at) = equations.internal_energy(gas.values);
    }
  }
};

/// Raises the rates of the patches next to an inflow to those of the gas that is about to enter.
template <class Equations>
struct MeasureInflows {
  using Shape = AnyShapeOf<Equations>;
  using Real = typename Shape::Real;

  PatchTable table;
  Bunch bunch;
  Equations equations;
  LoadedInflows inflows;
  Moment moment;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    if (!table.touches_wall(record)) return;
    const double time = table.tick->time + (moment == Moment::end ? table.dt(record) : 0);
    const auto inverse_dx = inverse_dx_of<Real>(table, record);
    const Block<Real> state = table.state_at<Real>(record, moment);
    Real rate = 0;
    for_inflow_cells<Shape, Equations>(
        table, record, inflows, time, 1, team,
        [&](const auto& cell, const auto& values, int /*direction*/) {
          const auto w = equations.primitive(entering(cell, values, state));
          rate = max(rate, cfl_rate<3>(equations, w, inverse_dx));
        });
    raise_to(&table.rates[patch], rate, team);
  }

 private:
  /// Conserved, with the normal field of the patch's nearest face. NaN if any formula is not
  /// finite.
  template <class Values>
  HOST_DEVICE typename Shape::Values entering(const InflowCell<Shape, Equations>& cell,
                                              const Values& values,
                                              const Block<Real>& state) const {
    auto w = cell.given(values).centred();
    UNROLL
    for (int axis = 0; axis < Shape::kFaces; ++axis) {
      if (axis != cell.normal) continue;
      const Box faces = table.layout.cells().faces(axis);
      Int3 nearest = cell.at;
      UNROLL
      for (int n = 0; n < 3; ++n) nearest[n] = std::max(0, std::min(nearest[n], faces.size[n] - 1));
      w[Shape::face_variable(axis)] = state.at(Shape::face_variable(axis), nearest, axis);
    }
    double others = values[kWhere];
    for (int n = Shape::kVariables; n < table.layout.scalars.end(); ++n) {
      others += values[kFirstInflowVariable + n];
    }
    if (!std::isfinite(others)) w[0] = std::numeric_limits<Real>::quiet_NaN();
    return equations.conserved(w);
  }
};

}  // namespace dispatch
