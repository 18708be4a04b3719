// Softened point masses in 3D, as kernels see them.
#pragma once

#include "physics/numerics/vectors.hpp"

namespace dispatch {

using Vector = State<double, 3>;

/// The acceleration over G m and the distance. The mass is spread as (1 - r^2 / radius^2)^2, so the
/// force is Newton's from that radius on.
template <class V>
HOST_DEVICE V softened_inverse_cube(V distance_squared, V radius_squared) {
  const V inverse = inverse_sqrt(max(distance_squared, radius_squared));
  const V u = saturate(distance_squared * reciprocal(radius_squared));
  return (V(35.0 / 8) + u * (V(15.0 / 8) * u - V(42.0 / 8))) * inverse * square(inverse);
}

/// To the nearest image. `periods` is 0 along an axis that has none.
HOST_DEVICE Vector nearest_image(const Vector& separation, const Vector& periods) {
  return Vector::from([&](int axis) {
    const double along = separation[axis], period = periods[axis];
    return period == 0 ? along
                       : along + (2 * along > period    ? -period
                                  : 2 * along < -period ? period
                                                        : 0);
  });
}

struct PointMass {
  Vector position, velocity;
  double strength;  ///< G times the mass.
};

struct PointMasses {
  int count = 0;
  const PointMass* each = nullptr;
  double time = 0;
  double radius = 0;  ///< Of softening.
  Vector periods{};

  /// From a point to the nearest image of a mass.
  HOST_DEVICE Vector towards(int n, const Vector& point, double when) const {
    return nearest_image(each[n].position + (when - time) * each[n].velocity - point, periods);
  }
  /// Of the nearest images alone.
  HOST_DEVICE Vector acceleration(const Vector& point, double when) const {
    Vector sum{};
    for (int n = 0; n < count; ++n) {
      const Vector way = towards(n, point, when);
      sum = sum + each[n].strength * softened_inverse_cube(dot(way, way), square(radius)) * way;
    }
    return sum;
  }
};

}  // namespace dispatch
