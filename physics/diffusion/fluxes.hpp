// The diffusive fluxes on a face, and the resistive EMF on an edge, by central differences.
#pragma once

#include "physics/diffusion/processes.hpp"

namespace dispatch::diffusion {

/// Reads the workspace around a cell, or around a SIMD pack of cells. A face or an edge goes by the
/// cell at whose lower side it lies.
template <class V, int Dimensions>
struct Cursor {
  using Real = RealOf<V>;

  /// At the same entry of the plane below, this one and the one above.
  std::array<const Real*, 3> planes;
  int pitch, entries;
  int offset = 0, height = 0;

  /// Along an axis that the mesh lacks, it stays where it is.
  HOST_DEVICE Cursor moved(int axis, int by) const {
    if (axis >= Dimensions) return *this;
    return {planes, pitch, entries,
            offset + (axis == 0   ? by
                      : axis == 1 ? by * pitch
                                  : 0),
            height + (axis == 2 ? by : 0)};
  }
  HOST_DEVICE V operator[](int value) const {
    return load_as<V>(planes[1 + height] + (value * entries + offset));
  }
};

/// The two cells of a face, and the gradients there.
template <class V, int Dimensions>
class Face {
 public:
  using Real = RealOf<V>;

  HOST_DEVICE Face(const Cursor<V, Dimensions>& upper, int axis,
                   const std::array<Real, 3>& inverse_dx)
      : below(upper.moved(axis, -1)), above(upper), normal(axis), inverse_dx_(inverse_dx) {}

  Cursor<V, Dimensions> below, above;
  int normal;

  HOST_DEVICE V mean(int value) const { return V(0.5) * (below[value] + above[value]); }
  HOST_DEVICE V least(int value) const { return min(below[value], above[value]); }
  HOST_DEVICE V slope(int value, int axis) const {
    if (axis >= Dimensions) return V(0);
    if (axis == normal) return V(inverse_dx_[axis]) * (above[value] - below[value]);
    const auto across = [&](const auto& cell) {
      return cell.moved(axis, 1)[value] - cell.moved(axis, -1)[value];
    };
    return V(Real(0.25) * inverse_dx_[axis]) * (across(below) + across(above));
  }
  /// Along the face, it is 0 where either cell has an extremum (Sharma & Hammett 2007).
  HOST_DEVICE V limited_slope(int value, int axis) const {
    if (axis == normal || axis >= Dimensions) return slope(value, axis);
    const auto across = [&](const auto& cell) {
      return monotonised_central(cell[value] - cell.moved(axis, -1)[value],
                                 cell.moved(axis, 1)[value] - cell[value]);
    };
    return V(inverse_dx_[axis]) * monotonised_central(across(below), across(above));
  }
  /// The harmonic mean, with which a thin cell beside a dense one is no stiffer than twice its own.
  HOST_DEVICE V density() const {
    const V one = below[Workspace::kDensity], other = above[Workspace::kDensity];
    return V(2) * min(one, other) * (max(one, other) * reciprocal(one + other));
  }

 private:
  HOST_DEVICE static V monotonised_central(const V& a, const V& b) {
    return clamp_size(V(0.5) * (a + b), V(2) * max(V(0), lesser_size_with_both_signs(a, b)));
  }

  std::array<Real, 3> inverse_dx_;
};

/// The force per area that the gas above a face exerts on that below. There is no bulk viscosity.
template <class V, int Dimensions>
HOST_DEVICE State<V, 3> viscous_stress(const Face<V, Dimensions>& face, int velocity,
                                       const V& dynamic_viscosity) {
  const int normal = face.normal;
  const V divergence =
      sum_over_axes<Dimensions>([&](int axis) { return face.slope(velocity + axis, axis); });
  return State<V, 3>::from([&](int n) {
    const V strain = face.slope(velocity + n, normal) + face.slope(velocity + normal, n);
    return dynamic_viscosity * (n == normal ? strain - V(RealOf<V>(2.0 / 3)) * divergence : strain);
  });
}

/// `saturation` is phi in the largest flux, 5 phi density (pressure / density)^1.5 (Cowie & McKee
/// 1977). That is taken in the hotter cell, which is upwind.
template <class V, int Dimensions>
HOST_DEVICE V heat_flux(const Face<V, Dimensions>& face, const Workspace& work,
                        const Processes& processes, const V& conductivity, RealOf<V> saturation) {
  V gradient = face.slope(work.temperature, face.normal), size = V(0);
  if (processes.along_field) {
    const auto field = State<V, 3>::from([&](int axis) { return face.mean(work.field + axis); });
    const V squared = sum_over_axes<3>([&](int axis) { return square(field[axis]); });
    constexpr RealOf<V> kNoField = sizeof(RealOf<V>) == 4 ? 1e-36 : 1e-280;  // Roots fail below it.
    const V inverse = select(squared > V(kNoField), reciprocal(sqrt(squared)), V(0));
    const V along = sum_over_axes<Dimensions>([&](int axis) {
      return inverse * field[axis] * face.limited_slope(work.temperature, axis);
    });
    gradient = inverse * field[face.normal] * along;
    size = abs(along);
  } else if (processes.saturates) {
    size = sqrt(sum_over_axes<Dimensions>(
        [&](int axis) { return square(face.slope(work.temperature, axis)); }));
  }
  if (!processes.saturates) return -conductivity * gradient;
  const auto largest_in = [&](const Cursor<V, Dimensions>& cell) {
    const V temperature = abs(cell[work.temperature]);
    return V(5 * saturation) * cell[Workspace::kDensity] * temperature * sqrt(temperature);
  };
  const V lower = face.below[work.temperature], upper = face.above[work.temperature];
  const V largest = select(lower == upper, max(largest_in(face.below), largest_in(face.above)),
                           select(lower > upper, largest_in(face.below), largest_in(face.above)));
  const V both = largest + conductivity * size;
  return -conductivity * gradient * select(both > V(0), quotient(largest, both), V(0));
}

/// The curl of the field on faces, on the edge `along` an axis.
template <class V, int Dimensions>
HOST_DEVICE V current_on_edge(const Cursor<V, Dimensions>& cell, int along, int face_field,
                              const std::array<RealOf<V>, 3>& inverse_dx) {
  const auto slope = [&](int component, int axis) {
    if (axis >= Dimensions) return V(0);
    return product(V(inverse_dx[axis]),
                   cell[face_field + component] - cell.moved(axis, -1)[face_field + component]);
  };
  const int a = (along + 1) % 3, b = (along + 2) % 3;
  return slope(b, a) - slope(a, b);
}

/// The mean of the four cells around that edge.
template <class V, int Dimensions>
HOST_DEVICE V mean_on_edge(const Cursor<V, Dimensions>& cell, int along, int value) {
  const int a = (along + 1) % 3, b = (along + 2) % 3;
  return V(0.25) * ((cell[value] + cell.moved(a, -1).moved(b, -1)[value]) +
                    (cell.moved(a, -1)[value] + cell.moved(b, -1)[value]));
}

}  // namespace dispatch::diffusion
