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
  Image<Shape, Equations> image;

  /// At the cell's centre, or on its lower (0) or upper (1) face along an axis.
  OUT_OF_LINE double value(const LoadedFormula& formula, int axis = kCellCentred,
                           int side = 0) const {
    Double3 offset = centre_of(image.original());
    if (axis != kCellCentred) offset[axis] += side - 0.5;
    return formula(wrapped_point_in(domain, key, offset, time));
  }

  /// The normal field cannot be chosen freely, so it is that of the `ordinary` boundary if given.
  HOST_DEVICE Cell<Shape> gas(const Equations& equations, const Cell<Shape>* ordinary) const {
    Cell<Shape> cell = image.of(Cell<Shape>::from([&](int n, int axis, int side) {
      return static_cast<Real>(value(inflow.variables[n], axis, side));
    }));
    UNROLL
    for (int axis = 0; axis < Shape::kFaces; ++axis) {
      if (ordinary == nullptr || axis != normal) continue;
      cell.face(axis, 0) = ordinary->face(axis, 0);
      cell.face(axis, 1) = ordinary->face(axis, 1);
    }
    const auto u = equations.conserved(cell.centred());
    UNROLL
    for (int n = 0; n < Shape::kVariables; ++n) {
      if (Shape::face_axis(n) == kCellCentred) cell.values[n] = u[n];
    }
    return cell;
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

/// Calls `body(cell, direction, index)` wherever gas enters, within `thickness` of a patch.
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
      const InflowCell<Shape, Equations> cell{
          domain, key, inflows[side], side / 2, time, {domain, key, at, domain.patch, side / 2}};
      if (cell.value(cell.inflow.where) != 0) body(cell, direction, at);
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
  int user_scalars;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    for_inflow_cells<Shape, Equations>(
        table.domain, table.records[bunch.patches[item]].key, inflows, table.tick->time, kHalo,
        team, [&](const auto& cell, int direction, const Int3& at) {
          write(cell, table.halo_slab<Real>(bunch.first_scratch + item, direction),
                slab(Shape::kDimensions, table.layout.patch, direction, kHalo), at);
        });
  }

 private:
  HOST_DEVICE void write(const InflowCell<Shape, Equations>& place, const Block<Real>& block,
                         const Box& box, const Int3& at) const {
    const Cell<Shape> ordinary = Cell<Shape>::read(block, at);
    const Cell<Shape> cell = place.gas(equations, &ordinary);
    UNROLL
    for (int n = 0; n < Shape::kVariables; ++n) {
      const int axis = Shape::face_axis(n);
      if (axis == place.normal) continue;
      block.at(n, at, axis) = cell.values[n];
      const bool last = axis != kCellCentred && at[axis] + 1 == box.first[axis] + box.size[axis];
      if (last) block.at(n, moved(at, axis, 1), axis) = cell.face(axis, 1);
    }
    for (int n = Shape::kVariables; n < Shape::kVariables + user_scalars; ++n) {
      block.at(n, at) = cell.values[0] * static_cast<Real>(place.value(place.inflow.variables[n]));
    }
    if constexpr (HasEntropy<Equations>) {
      if (user_scalars == table.layout.scalars) return;
      block.at(table.layout.variables - 1, at) =
          equations.entropy(equations.primitive(cell.centred()));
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
    Real rate = 0;
    for_inflow_cells<Shape, Equations>(
        table.domain, record.key, inflows, time, 1, team, [&](const auto& cell, int, const Int3&) {
          rate = max(rate, scheme.rate(cell.gas(scheme.equations, nullptr).centred(), spacing));
        });
    const double largest = team.max(rate);
    if (team.lane == 0) table.rates[patch] = max(table.rates[patch], largest);
  }
};

}  // namespace dispatch
