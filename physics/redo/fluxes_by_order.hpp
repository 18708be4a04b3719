#pragma once

#include "physics/numerics/constrained_transport.hpp"
#include "physics/scalars/scheme.hpp"

namespace dispatch {

template <class T>
struct ByOrder {
  T first, second;

  HOST_DEVICE T change() const { return first - second; }
};

/// The solver's fluxes and first-order ones, anywhere in one patch, from the start of the substep.
template <class Scheme>
struct FluxesByOrder {
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;
  using Values = typename Shape::Values;

  const Scheme& scheme;
  const Views<Shape>& views;
  Block<Real> accelerations;
  Spacing<Real> spacing;
  int edge;

  /// The mean of the primitive states on both sides of a face.
  HOST_DEVICE Values mean_across(int axis, const Int3& at) const {
    Values sum{};
    NO_UNROLL
    for (int side = -1; side <= 0; ++side) sum = sum + primitive(moved(at, axis, side));
    return Real(0.5) * sum;
  }

  HOST_DEVICE ByOrder<Values> on_face(int axis, const Int3& at) const {
    return in_both_orders([&](bool first_order) {
      return face(axis, profile(moved(at, axis, -1), first_order).upper(axis),
                  profile(at, first_order).lower(axis))
          .flux;
    });
  }

  HOST_DEVICE ByOrder<Real> on_edge(int along, const Int3& at) const {
    return in_both_orders([&](bool first_order) { return field_on_edge(along, at, first_order); });
  }

  HOST_DEVICE ByOrder<Real> of_scalar(int variable, int axis, const Int3& at,
                                      const ByOrder<Values>& gas) const {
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
    return {
        scalar_flux(gas.first[0], fraction(below), fraction(at)),
        scalar_flux(gas.second[0], predicted(below).upper(axis)[0], predicted(at).lower(axis)[0])};
  }

 private:
  struct Face {
    Values flux;
    Real weight;
  };

  /// A loop, since of two calls in a row ptxas of CUDA 13.0 can lose the first one's result.
  template <class Find>
  HOST_DEVICE static auto in_both_orders(const Find& find) {
    ByOrder<decltype(find(true))> found{};
    NO_UNROLL
    for (int order = 1; order <= 2; ++order) {
      found.first = found.second;
      found.second = find(order == 1);
    }
    return found;
  }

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

  OUT_OF_LINE Face face(int axis, const Values& left, const Values& right) const {
    const Values flux = scheme.flux(axis, left, right, spacing);
    return {flux, upwind_weight(flux[0], left[0], right[0], spacing.dt_over_dx[axis])};
  }

  HOST_DEVICE Real field_on_edge(int along, const Int3& at, bool first_order) const {
    const int a = (along + 1) % 3;
    const int b = (along + 2) % 3;
    const auto face_field = [&](int axis, const Values& left, const Values& right) {
      const Face found = face(axis, left, right);
      return FaceField<Real>{electric_field_of_flux(found.flux, axis, along), found.weight};
    };
    // Each of the four cells is predicted once. The lower ones leave their upper states here.
    Values left_in_a{};
    std::array<Values, 2> left_in_b{};
    EdgeStencil<Real> around{};
    NO_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const int m = corner % 2;
      const int n = corner / 2;
      const auto cell = profile(moved(moved(at, a, m - 1), b, n - 1), first_order);
      around.cells[n][m] = electric_field(cell.centre, along);
      if (m == 0) left_in_a = cell.upper(a);
      if (m == 1) around.a_faces[n] = face_field(a, left_in_a, cell.lower(a));
      if (n == 0) left_in_b[m] = cell.upper(b);
      if (n == 1) around.b_faces[m] = face_field(b, left_in_b[m], cell.lower(b));
    }
    return edge_field(around);
  }
};

}  // namespace dispatch
