// Boundaries at which the user's formulas give the gas.
#pragma once

#include "patches/halo/boundary.hpp"
#include "physics/kernels/loaded_formula.hpp"
#include "physics/numerics/muscl_hancock.hpp"

namespace dispatch {

struct LoadedInflow {
  const LoadedFormula* variables = nullptr;  ///< Null on a side without inflow.
  LoadedFormula where;
};

/// A cell beyond an inflow. In a corner of the box, it is the image of one beyond that side only.
template <class Shape, class Equations>
struct InflowCell {
  using Real = typename Shape::Real;

  const Domain& domain;
  const PatchKey& key;
  const LoadedInflow& inflow;
  int normal;  ///< The axis.
  double time;
  Int3 at;
  Image<Shape, Equations> image;

  HOST_DEVICE InflowCell(const Domain& box, const PatchKey& patch, const LoadedInflow& formulas,
                         int axis, double now, const Int3& cell)
      : domain(box),
        key(patch),
        inflow(formulas),
        normal(axis),
        time(now),
        at(cell),
        image(box, patch, cell, box.patch, axis) {}

  /// At the cell's centre, or on its lower (0) or upper (1) face along an axis.
  OUT_OF_LINE double value(const LoadedFormula& formula, int axis = kCellCentred,
                           int side = 0) const {
    if (formula.is(Operation::constant)) return formula.first.value;
    Double3 offset = centre_of(image.original());
    if (axis != kCellCentred) offset[axis] += side - 0.5;
    return formula(wrapped_point_in(domain, key, offset, time));
  }

  HOST_DEVICE bool holds() const { return value(inflow.where) != 0; }
  /// Whether it holds in the next cell along an axis too.
  HOST_DEVICE bool holds_beyond(int axis, int side) const {
    return inflow.where.is(Operation::constant) ||
           InflowCell(domain, key, inflow, normal, time, moved(at, axis, 2 * side - 1)).holds();
  }

  /// The formulas' primitive variables, with the field on faces.
  HOST_DEVICE Cell<Shape> given() const {
    return image.of(Cell<Shape>::from([&](int n, int axis, int side) {
      return axis == normal ? 0 : static_cast<Real>(value(inflow.variables[n], axis, side));
    }));
  }
};

/// The side through which gas enters in a direction, or -1. Where two meet, the later axis holds.
HOST_DEVICE int inflow_side(const Domain& domain, const PatchKey& key, const LoadedInflow* inflows,
                            int direction) {
  const Int3 sides = sides_of(direction);
  for (int axis = domain.dimensions - 1; axis >= 0; --axis) {
    if (sides[axis] == 0 || !domain.is_wall(key, axis, sides[axis])) continue;
    const int side = 2 * axis + (sides[axis] > 0);
    if (inflows[side].variables != nullptr) return side;
  }
  return -1;
}

/// Calls `body(cell, direction)` wherever gas enters, within `thickness` of a patch.
/// `inflows` has the lower and upper side of each axis.
template <class Shape, class Equations, class Body>
HOST_DEVICE void for_inflow_cells(const Domain& domain, const PatchKey& key,
                                  const LoadedInflow* inflows, double time, int thickness,
                                  const Team& team, const Body& body) {
  const int reach = direction_reach(Shape::kDimensions);
  for (int direction = kSelf - reach; direction <= kSelf + reach; ++direction) {
    const int side = inflow_side(domain, key, inflows, direction);
    if (side < 0) continue;
    const Box box = slab(Shape::kDimensions, domain.patch, direction, thickness);
    for_each_cell(box, team, [&](const Int3& at) {
      const InflowCell<Shape, Equations> cell(domain, key, inflows[side], side / 2, time, at);
      // A condition that is NaN counts as true, so that the rates show it.
      if (cell.holds()) body(cell, direction);
    });
  }
}

/// Overwrites the halo slabs that the ordinary boundaries have filled.
template <class Shape, class Equations>
struct FillInflows {
  using Real = typename Shape::Real;

  PatchTable table;
  Bunch bunch;
  Equations equations;
  const LoadedInflow* inflows;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    for_inflow_cells<Shape, Equations>(
        table.domain, table.records[bunch.patches[item]].key, inflows, table.tick->time, kHalo,
        team, [&](const auto& cell, int direction) {
          write(cell, table.halo_slab<Real>(bunch.first_scratch + item, direction),
                slab(Shape::kDimensions, table.layout.patch, direction, kHalo));
        });
  }

 private:
  /// Two kinds of face keep the ordinary boundary's field: those normal to the side, which div B =
  /// 0 settles, and those shared with a cell outside the inflow, whose energy allows for that
  /// field.
  HOST_DEVICE void write(const InflowCell<Shape, Equations>& place, const Block<Real>& block,
                         const Box& box) const {
    const Int3& at = place.at;
    Cell<Shape> gas = place.given();
    UNROLL
    for (int face = 0; face < 2 * Shape::kFaces; ++face) {
      const int axis = face / 2, side = face % 2;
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
      if (Shape::face_axis(n) == kCellCentred) block.at(n, at) = u[n];
    }
    for (int n = Shape::kVariables; n < table.layout.first_auxiliary(); ++n) {
      block.at(n, at) = u[0] * static_cast<Real>(place.value(place.inflow.variables[n]));
    }
    if constexpr (Adiabatic<Equations>) {
      if (table.layout.auxiliaries == 0) return;
      block.at(table.layout.first_auxiliary(), at) = equations.internal_energy(gas.values);
    }
  }
};

/// Raises the rates of the patches next to an inflow to those of the gas that is about to enter.
template <class Scheme, class Equations>
struct MeasureInflows {
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;

  PatchTable table;
  Bunch bunch;
  Scheme scheme;
  const LoadedInflow* inflows;
  Moment moment;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    const double time = table.tick->time + (moment == Moment::end ? table.dt(record) : 0);
    const auto spacing = Spacing<Real>::of(table, record);
    const Block<Real> state = table.state_at<Real>(record, moment);
    Real rate = 0;
    for_inflow_cells<Shape, Equations>(
        table.domain, record.key, inflows, time, 1, team, [&](const auto& cell, int /*direction*/) {
          rate = max(rate, scheme.rate(entering(cell, state), spacing));
        });
    const double largest = team.max(rate);
    if (team.lane == 0) table.rates[patch] = max(table.rates[patch], largest);
  }

 private:
  /// Conserved, with the normal field of the patch's nearest face. NaN if any formula is not
  /// finite.
  HOST_DEVICE typename Shape::Values entering(const InflowCell<Shape, Equations>& cell,
                                              const Block<Real>& state) const {
    auto w = cell.given().centred();
    UNROLL
    for (int axis = 0; axis < Shape::kFaces; ++axis) {
      if (axis != cell.normal) continue;
      const Box faces = table.layout.cells().faces(axis);
      Int3 nearest = cell.at;
      UNROLL
      for (int n = 0; n < 3; ++n) nearest[n] = std::max(0, std::min(nearest[n], faces.size[n] - 1));
      w[Shape::face_variable(axis)] = state.at(Shape::face_variable(axis), nearest, axis);
    }
    double others = cell.value(cell.inflow.where);
    for (int n = Shape::kVariables; n < table.layout.first_auxiliary(); ++n) {
      others += cell.value(cell.inflow.variables[n]);
    }
    if (!std::isfinite(others)) w[0] = std::numeric_limits<Real>::quiet_NaN();
    return scheme.equations.conserved(w);
  }
};

}  // namespace dispatch
