#pragma once

#include "physics/numerics/godunov.hpp"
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
  using Flux = typename Scheme::Flux;
  using FluxValues = typename Scheme::FluxValues;

  const Scheme& scheme;
  const Views<Shape>& views;
  const Layout& layout;
  Block<Real> accelerations, slope_excesses;
  Spacing<Real> spacing;
  Spacing<Flux> flux_spacing;
  int edge;

  /// The mean of the primitive states on both sides of a face.
  HOST_DEVICE Values mean_across(int axis, const Int3& at) const {
    Values sum{};
    NO_UNROLL
    for (int side = -1; side <= 0; ++side)
      sum = sum + converted<Real>(primitive(moved(at, axis, side)));
    return Real(0.5) * sum;
  }

  HOST_DEVICE ByOrder<Values> on_face(int axis, const Int3& at) const {
    return in_both_orders([&](bool first_order) {
      return converted<Real>(face(axis, profile(moved(at, axis, -1), first_order).upper(axis),
                                  profile(at, first_order).lower(axis))
                                 .flux);
    });
  }

  HOST_DEVICE ByOrder<Real> on_edge(int along, const Int3& at) const {
    return in_both_orders([&](bool first_order) { return field_on_edge(along, at, first_order); });
  }

  HOST_DEVICE ByOrder<Real> of_scalar(int variable, int axis, const Int3& at,
                                      const ByOrder<Values>& gas) const {
    const auto donor = [&](const Values& flux) { return moved(at, axis, flux[0] >= 0 ? -1 : 0); };
    const Int3 upwind = donor(gas.first), cell = donor(gas.second);
    const Block<Real>& block = views.blocks[direction_of(upwind, edge)];
    const auto profile = fraction_profile(
        views, edge, variable, cell,
        Group<Real, Shape::kDimensions>::of(layout, variable, slope_excesses, cell),
        Real{scheme.predictor.steepness}, spacing);
    return {gas.first[0] * quotient(block.at(variable, upwind), block.at(0, upwind)),
            scalar_flux(gas.second[0], profile.along(axis), spacing.dt_over_dx[axis])};
  }

 private:
  struct Face {
    FluxValues flux;
    Flux half_courant;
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

  OUT_OF_LINE FluxValues primitive(const Int3& at) const {
    return scheme.primitive(views.read(at, edge));
  }

  OUT_OF_LINE typename Scheme::CellProfile profile(const Int3& at, bool first_order) const {
    if (first_order) return Scheme::first_order(primitive(at), views.read(at, edge));
    const FluxValues own = primitive(at);
    const auto cell = [&](const Int3& offset) {
      return (offset[0] | offset[1] | offset[2]) == 0 ? own : primitive(at + offset);
    };
    const auto slope = [&](int axis, int side, int n) {
      return normal_slope(moved(at, axis, side), n);
    };
    return scheme.predictor.template predict<Flux>(
        cell, slope, Accelerations<Flux, Real>::in(accelerations, at), flux_spacing, [](bool) {});
  }

  HOST_DEVICE Flux normal_slope(const Int3& at, int axis) const {
    const Block<Real>& block = views.blocks[direction_of(at, edge)];
    const int n = Shape::face_variable(axis);
    return static_cast<Flux>(
        normal_half_slope(block.at(n, at, axis), block.at(n, moved(at, axis, 1), axis)));
  }

  OUT_OF_LINE Face face(int axis, const FluxValues& left, const FluxValues& right) const {
    const FluxValues flux = flux_along(axis, scheme.predictor.equations, left, right, flux_spacing);
    return {flux, half_courant(flux[0], left[0], right[0], flux_spacing.dt_over_dx[axis])};
  }

  HOST_DEVICE Real field_on_edge(int along, const Int3& at, bool first_order) const {
    const int a = (along + 1) % 3;
    const int b = (along + 2) % 3;
    const auto face_field = [&](int axis, const FluxValues& left, const FluxValues& right) {
      const Face found = face(axis, left, right);
      return FaceField<Flux>{electric_field_of_flux(found.flux, axis, along), found.half_courant};
    };
    // Each of the four cells is predicted once. The lower ones leave their upper states here.
    FluxValues left_in_a{};
    std::array<FluxValues, 2> left_in_b{};
    EdgeStencil<Flux> around{};
    NO_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const int m = corner % 2;
      const int n = corner / 2;
      const auto cell = profile(moved(moved(at, a, m - 1), b, n - 1), first_order);
      around.cells[n][m] = cell.electric_field.pick(along);
      if (m == 0) left_in_a = cell.upper(a);
      if (m == 1) around.a_faces[n] = face_field(a, left_in_a, cell.lower(a));
      if (n == 0) left_in_b[m] = cell.upper(b);
      if (n == 1) around.b_faces[m] = face_field(b, left_in_b[m], cell.lower(b));
    }
    return upwinded_emf(around);
  }
};

}  // namespace dispatch
