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

/// Overwrites the halo slabs that the ordinary boundaries have filled, or else raises the rates of
/// the patches next to an inflow to those of the gas that is about to enter.
template <class Scheme, class Rules>
struct ApplyInflows {
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;
  static constexpr int kDimensions = Shape::kDimensions;

  PatchTable table;
  Bunch bunch;
  Scheme scheme;
  const LoadedInflow* inflows;  ///< Lower and upper side, for each axis.
  int user_scalars;
  std::optional<Moment> for_rates_at;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    const double time = table.tick->time + (for_rates_at == Moment::end ? table.dt(record) : 0);
    const auto spacing = Spacing<Real>::of(table, record);
    const int reach = direction_reach(kDimensions);
    Real rate = 0;
    for (int direction = kSelf - reach; direction <= kSelf + reach; ++direction) {
      const int face = inflow_face(record.key, sides_of(direction));
      if (face < 0) continue;
      const Box box = slab(kDimensions, table.layout.patch, direction, for_rates_at ? 1 : kHalo);
      for_each_cell(box, team, [&](const Int3& at) {
        const Place place = place_of(record.key, face, at, time);
        if (value(inflows[face].where, place) == 0) return;
        if (for_rates_at) {
          rate = max(rate, scheme.rate(gas(place, nullptr).centred(), spacing));
        } else {
          write(place, table.halo_slab<Real>(bunch.first_scratch + item, direction), box, at);
        }
      });
    }
    if (!for_rates_at) return;
    const double largest = team.max(rate);
    if (team.lane == 0) table.rates[patch] = max(table.rates[patch], largest);
  }

 private:
  /// A cell beyond an inflow. In a corner of the box, it is the image of one beyond that side only.
  struct Place {
    const PatchKey& key;
    int face;
    double time;
    Image<Shape, Rules> image;
  };

  /// Where two inflows meet, that of the later axis holds.
  HOST_DEVICE int inflow_face(const PatchKey& key, const Int3& sides) const {
    for (int axis = kDimensions - 1; axis >= 0; --axis) {
      if (sides[axis] == 0 || !table.domain.is_wall(key, axis, sides[axis])) continue;
      const int face = 2 * axis + (sides[axis] > 0);
      if (inflows[face].variables != nullptr) return face;
    }
    return -1;
  }

  HOST_DEVICE Place place_of(const PatchKey& key, int face, const Int3& at, double time) const {
    return {key, face, time, {table.domain, key, at, table.layout.patch, face / 2}};
  }

  /// At the cell's centre, or on its lower (0) or upper (1) face along an axis.
  OUT_OF_LINE double value(const LoadedFormula& formula, const Place& place,
                           int axis = kCellCentred, int side = 0) const {
    Double3 offset = centre_of(place.image.original());
    if (axis != kCellCentred) offset[axis] += side - 0.5;
    return formula(wrapped_point_in(table.domain, place.key, offset, place.time));
  }

  /// The normal field cannot be chosen freely, so it is that of the `ordinary` boundary if given.
  HOST_DEVICE Cell<Shape> gas(const Place& place, const Cell<Shape>* ordinary) const {
    Cell<Shape> cell = place.image.of(Cell<Shape>::from([&](int n, int axis, int side) {
      return static_cast<Real>(value(inflows[place.face].variables[n], place, axis, side));
    }));
    UNROLL
    for (int axis = 0; axis < Shape::kFaces; ++axis) {
      if (ordinary == nullptr || axis != place.face / 2) continue;
      cell.face(axis, 0) = ordinary->face(axis, 0);
      cell.face(axis, 1) = ordinary->face(axis, 1);
    }
    const auto u = scheme.equations.conserved(cell.centred());
    UNROLL
    for (int n = 0; n < Shape::kVariables; ++n) {
      if (Shape::face_axis(n) == kCellCentred) cell.values[n] = u[n];
    }
    return cell;
  }

  HOST_DEVICE void write(const Place& place, const Block<Real>& block, const Box& box,
                         const Int3& at) const {
    const Cell<Shape> ordinary = Cell<Shape>::read(block, at);
    const Cell<Shape> cell = gas(place, &ordinary);
    UNROLL
    for (int n = 0; n < Shape::kVariables; ++n) {
      const int axis = Shape::face_axis(n);
      if (axis == place.face / 2) continue;
      block.at(n, at, axis) = cell.values[n];
      const bool last = axis != kCellCentred && at[axis] + 1 == box.first[axis] + box.size[axis];
      if (last) block.at(n, moved(at, axis, 1), axis) = cell.face(axis, 1);
    }
    for (int n = Shape::kVariables; n < Shape::kVariables + user_scalars; ++n) {
      block.at(n, at) =
          cell.values[0] * static_cast<Real>(value(inflows[place.face].variables[n], place));
    }
    if constexpr (HasEntropy<Rules>) {
      if (user_scalars == table.layout.scalars) return;
      block.at(table.layout.variables - 1, at) =
          scheme.equations.entropy(scheme.equations.primitive(cell.centred()));
    }
  }
};

}  // namespace dispatch
