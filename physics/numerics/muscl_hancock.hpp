// The MUSCL-Hancock scheme (Toro 2009, section 14.4), cell by cell and face by face, for any
// equations. V is a float, a double or a SIMD pack. docs/adding-a-solver.md lists what
// `Equations` must provide.
#pragma once

#include <limits>

#include "patches/table.hpp"
#include "physics/integrands.hpp"
#include "physics/numerics/face_frame.hpp"
#include "physics/numerics/slopes.hpp"

namespace dispatch {

template <class Equations, int Dimensions>
using ShapeOf =
    Shape<typename Equations::Real, Equations::kVariables, Dimensions, Equations::kMagnetic>;

/// A state of a gas begins with its density and velocity. Only a gas feels gravity or carries
/// scalars.
template <class Equations>
concept GasLike = requires {
  Equations::kPressure;
};
template <class Equations>
concept LimitsDensitySlope = requires {
  requires Equations::kLargestDensityDrop < 1;
};
template <class Equations>
concept HasEntropy = GasLike<Equations> && Equations::kEnergy >= 0;

template <class Mask, class V, int Size>
HOST_DEVICE State<V, Size> select(const Mask& mask, const State<V, Size>& then,
                                  const State<V, Size>& otherwise) {
  return State<V, Size>::from([&](int n) { return select(mask, then[n], otherwise[n]); });
}

/// (x + y) + z, which is the same to the bit when x and y are exchanged.
template <int Dimensions, class Term>
HOST_DEVICE auto sum_over_axes(const Term& term) {
  if constexpr (Dimensions == 1) return term(0);
  if constexpr (Dimensions == 2) return term(0) + term(1);
  if constexpr (Dimensions == 3) return (term(0) + term(1)) + term(2);
}

/// A patch's substep and cell size.
template <class Real>
struct Spacing {
  std::array<Real, 3> dt_over_dx, inverse_dx;

  HOST_DEVICE static Spacing of(const PatchTable& table, const PatchRecord& record) {
    Spacing spacing{};
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double inverse_dx = table.inverse_dx(record, axis);
      spacing.inverse_dx[axis] = static_cast<Real>(inverse_dx);
      spacing.dt_over_dx[axis] = static_cast<Real>(table.dt(record) * inverse_dx);
    }
    return spacing;
  }
};

/// The acceleration along an axis in a cell (side 0) and in its two neighbours along that axis.
template <class V, class Real>
struct Gravity {
  const Real* at_cell = nullptr;  ///< Null without gravity.
  int pitch = 0, stride = 0;      ///< Between rows, and between components.

  HOST_DEVICE static Gravity in(const Block<Real>& accelerations, const Int3& cell) {
    if (accelerations.data == nullptr) return {};
    return {&accelerations.at(0, cell), accelerations.nx, accelerations.stride};
  }
  HOST_DEVICE V operator()(int axis, int side) const {
    const int step = axis == 0 ? 1 : axis == 1 ? pitch : pitch * pitch;
    return load_as<V>(at_cell + axis * stride + side * step);
  }
};

template <class Equations, int Dimensions>
struct MusclHancock {
  using Shape = ShapeOf<Equations, Dimensions>;
  using Real = typename Equations::Real;
  template <class V>
  using Values = State<V, Equations::kVariables>;
  template <class V>
  using CellProfile = Profile<V, Equations::kVariables, Dimensions>;

  Equations equations;
  Real steepness = 1;

  /// A kernel compiled for the default limiter and Riemann solver has less to do.
  bool has_default_choices() const { return steepness == 1 && equations.has_default_choices(); }
  HOST_DEVICE MusclHancock with_default_choices() const {
    return {equations.with_default_choices(), 1};
  }

  /// `neighbour(axis, side)` gives the primitive state next to `w`. `normal_slopes` is the
  /// `normal_half_slope` of the magnetic field along each axis.
  /// `on_flattening(mask)` is told of cells that must drop to first order.
  template <class V, class Neighbour, class OnFlattening>
  HOST_DEVICE CellProfile<V> predict(const Values<V>& w, const Neighbour& neighbour,
                                     const State<V, 3>& normal_slopes,
                                     const Gravity<V, Real>& gravity, const Spacing<Real>& spacing,
                                     const OnFlattening& on_flattening) const {
    CellProfile<V> profile{w, {}};
    if constexpr (Equations::kHyperbolic) {
      UNROLL
      for (int axis = 0; axis < Dimensions; ++axis) {
        const Values<V> below = neighbour(axis, -1);
        const Values<V> above = neighbour(axis, 1);
        profile.half_slopes[axis] = Values<V>::from(
            [&](int n) { return half_slope(below[n], w[n], above[n], V(steepness)); });
        if constexpr (Equations::kMagnetic) {
          profile.half_slopes[axis][Shape::face_variable(axis)] = normal_slopes[axis];
        }
        if constexpr (GasLike<Equations>) {
          if (gravity.at_cell != nullptr)
            add_gravity(profile, below, w, above, axis, gravity, spacing);
        }
        if constexpr (LimitsDensitySlope<Equations>) {
          V& slope = profile.half_slopes[axis][0];
          slope = clamp_size(slope, V(Equations::kLargestDensityDrop) * w[0]);
        }
      }
      profile.centre = profile.centre - sum_over_axes<Dimensions>([&](int axis) {
                         return V(spacing.dt_over_dx[axis]) * transport(w, profile, axis);
                       });
      const Values<V> steepest = steepest_half_slopes(profile);
      const MaskOf<V> unsound = !equations.admissible(profile.centre - steepest);
      if (any(unsound)) {
        on_flattening(unsound);
        flatten(profile, w, unsound);
      }
      if constexpr (GasLike<Equations>) {
        negate_density(profile, equations.calls_for_hll(w, steepest, Dimensions));
      }
    }
    return profile;
  }

  /// A profile without slopes, whose faces get the most diffusive flux that the equations have.
  HOST_DEVICE static CellProfile<Real> first_order(const Values<Real>& w,
                                                   const State<Real, 3>& normal_slopes) {
    CellProfile<Real> profile{w, {}};
    for (int axis = 0; axis < Shape::kFaces; ++axis) {
      profile.half_slopes[axis][Shape::face_variable(axis)] = normal_slopes[axis];
    }
    if constexpr (GasLike<Equations>) negate_density(profile, true);
    return profile;
  }

  template <class V>
  HOST_DEVICE Values<V> flux(int axis, const Values<V>& left, const Values<V>& right,
                             const Spacing<Real>& spacing) const {
    return from_face_frame<Equations>(
        equations.face_flux(to_face_frame<Equations>(left, axis),
                            to_face_frame<Equations>(right, axis), V(spacing.inverse_dx[axis])),
        axis);
  }

  /// `outflow(axis)` is the flux through the upper face less that through the lower. Variables that
  /// live on faces are left to constrained transport.
  template <class V, class Outflow>
  HOST_DEVICE static Values<V> update(const Values<V>& u, const Outflow& outflow,
                                      const Spacing<Real>& spacing) {
    return u - sum_over_axes<Dimensions>(
                   [&](int axis) { return V(spacing.dt_over_dx[axis]) * outflow(axis); });
  }

  /// The Courant number per unit time. Infinite for a state that cannot be advanced, so that a
  /// maximum cannot lose a NaN.
  template <class V>
  HOST_DEVICE V rate(const Values<V>& u, const Spacing<Real>& spacing) const {
    const V infinity = std::numeric_limits<Real>::infinity();
    const Values<V> w = equations.primitive(u);
    V sum = V(0);
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      const V inverse_dx = spacing.inverse_dx[axis];
      sum = multiply_add(signal_speed(w, axis, inverse_dx), inverse_dx, sum);
    }
    return select(equations.admissible(w) && sum < infinity, sum, infinity);
  }

  template <class V>
  HOST_DEVICE V signal_speed(const Values<V>& w, int axis, const V& inverse_dx) const {
    return equations.signal_speed(to_face_frame<Equations>(w, axis), inverse_dx);
  }

 private:
  template <class V>
  HOST_DEVICE Values<V> transport(const Values<V>& w, const CellProfile<V>& profile,
                                  int axis) const {
    return from_face_frame<Equations>(
        equations.jacobian_times(to_face_frame<Equations>(w, axis),
                                 to_face_frame<Equations>(profile.half_slopes[axis], axis)),
        axis);
  }

  template <class V>
  HOST_DEVICE static Values<V> steepest_half_slopes(const CellProfile<V>& profile) {
    return Values<V>::from([&](int n) {
      V drop = abs(profile.half_slopes[0][n]);
      UNROLL
      for (int axis = 1; axis < Dimensions; ++axis) {
        drop = max(drop, abs(profile.half_slopes[axis][n]));
      }
      return drop;
    });
  }

  /// Limits only the pressure's departure from hydrostatic balance (Kaeppeli & Mishra 2016), so
  /// that an atmosphere at rest stays so, also next to a wall.
  template <class V>
  HOST_DEVICE void add_gravity(CellProfile<V>& profile, const Values<V>& below, const Values<V>& w,
                               const Values<V>& above, int axis, const Gravity<V, Real>& gravity,
                               const Spacing<Real>& spacing) const {
    constexpr int kP = Equations::kPressure;
    const Real half_dx = Real(0.5) * reciprocal(spacing.inverse_dx[axis]);
    const auto rise = [&](const Values<V>& cell, int side) {
      return product(V(half_dx * equations.per_pressure()), product(cell[0], gravity(axis, side)));
    };
    const V own = rise(w, 0);
    profile.half_slopes[axis][kP] =
        own + half_slope(below[kP] + (rise(below, -1) + own), w[kP],
                         above[kP] - (rise(above, 1) + own), V(steepness));
    profile.centre[1 + axis] =
        w[1 + axis] + V(spacing.dt_over_dx[axis] * half_dx) * gravity(axis, 0);
  }

  /// Tells the Riemann solver to use HLL, without a further value to pass between cells.
  template <class V>
  HOST_DEVICE static void negate_density(CellProfile<V>& profile, const MaskOf<V>& where) {
    const V sign = select(where, V(-1), V(1));
    profile.centre[0] = product(sign, profile.centre[0]);
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      profile.half_slopes[axis][0] = product(sign, profile.half_slopes[axis][0]);
    }
  }

  template <class V>
  HOST_DEVICE static void flatten(CellProfile<V>& profile, const Values<V>& w,
                                  const MaskOf<V>& where) {
    profile.centre = select(where, w, profile.centre);
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      Values<V>& slopes = profile.half_slopes[axis];
      slopes = Values<V>::from([&](int n) {
        return Equations::kMagnetic && n == Shape::face_variable(axis)
                   ? slopes[n]
                   : select(where, V(0), slopes[n]);
      });
    }
  }
};

}  // namespace dispatch
