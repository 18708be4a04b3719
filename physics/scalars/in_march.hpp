// The first scalars' part in the solver's GPU kernel.
#pragma once

#include <utility>

#include "physics/gpu/thread_state.hpp"
#include "physics/scalars/scheme.hpp"

namespace dispatch {

/// The fluxes of one column's scalars. They are the first of its carried variables.
template <class Plan>
class ColumnScalars {
  using Shape = typename Plan::Shape;
  using Real = typename Shape::Real;
  static constexpr int kDimensions = Shape::kDimensions;
  static constexpr int kScalars = Plan::kScalars;
  /// A centre and a half slope for each scalar, then the inverse density.
  using Lines = State<Real, 2 * kScalars + 1>;

 public:
  HOST_DEVICE explicit ColumnScalars(const ThreadState<Plan>& thread) : at_(thread) {}

  /// `gas(axis, side)` and `fractions(axis, side)` give the cell in plane k and its neighbours.
  template <class Gas, class Fractions>
  HOST_DEVICE void predict(int k, const Gas& gas, const Fractions& fractions, Real steepness) {
    const auto w = gas(0, 0);
    const auto velocity = State<Real, kDimensions>::from([&](int axis) { return w[1 + axis]; });
    std::array<Lines, kDimensions> lines;
    UNROLL
    for (int n = 0; n < kScalars; ++n) {
      const auto dyed = [&](int axis, int side) {
        return Dyed<Real>{gas(axis, side)[0], fractions(axis, side)[n]};
      };
      const FractionProfile<Real, kDimensions> profile(
          dyed(0, 0), dyed, velocity,
          Group<Real, kDimensions>::of(at_.table.layout, Shape::kVariables + n,
                                       at_.header.slope_excesses, at_.cell(k)),
          steepness, at_.header.spacing);
      UNROLL
      for (int axis = 0; axis < kDimensions; ++axis) {
        const FractionLine<Real> line = profile.along(axis);
        lines[axis][2 * n] = line.centre;
        lines[axis][2 * n + 1] = line.half_slope;
        lines[axis][2 * kScalars] = line.inverse_density;
      }
    }
    UNROLL
    for (int axis = 0; axis < kSidesOf<Shape>; ++axis) {
      at_.put(at_.planes.scalar_lines(axis), lines[axis]);
    }
    if constexpr (kDimensions == 3) lines_below_ = std::exchange(lines_, lines[2]);
  }

  /// Through the lower face along an axis of the cell that was last predicted.
  HOST_DEVICE State<Real, kScalars> fluxes(int axis, Real mass_flux) const {
    const bool from_below = mass_flux >= 0;
    const Lines donor =
        axis == 2 ? select(from_below, lines_below_, lines_)
                  : at_.planes.scalar_lines(axis)[at_.entry - (from_below ? at_.step(axis) : 0)];
    return State<Real, kScalars>::from([&](int n) {
      return scalar_flux<Real>(mass_flux, {donor[2 * n], donor[2 * n + 1], donor[2 * kScalars]},
                               at_.header.spacing.dt_over_dx[axis]);
    });
  }

 private:
  ThreadState<Plan> at_;
  Lines lines_below_{}, lines_{};  ///< Along z.
};

}  // namespace dispatch
