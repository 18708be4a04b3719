#pragma once

#include "physics/numerics/constrained_transport.hpp"
#include "physics/scalars/scheme.hpp"

namespace dispatch {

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
  /// Not the difference of two calls: in CUDA 13.0, ptxas loses the first result and returns 0.
  OUT_OF_LINE Real on_edge(int along, const Int3& at) const {
    Real difference = 0;
    NO_UNROLL
    for (int order = 2; order >= 1; --order) {
      difference = field_on_edge(along, at, order == 1) - difference;
    }
    return difference;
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

  HOST_DEVICE Real field_on_edge(int along, const Int3& at, bool first_order) const {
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

}  // namespace dispatch
