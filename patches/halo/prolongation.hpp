// From one coarse cell to its children: conservative, monotone and divergence-free.
#pragma once

#include "patches/halo/source.hpp"

namespace dispatch {

/// From a cell's value to its upper half's: a quarter of the minmod slope. A steeper limiter could
/// overshoot in the corners of a cube.
template <class Real>
HOST_DEVICE Real child_change(Real below, Real centre, Real above) {
  const Real a = centre - below;
  const Real b = above - centre;
  const Real smaller = (a > 0) == (a < b) ? a : b;
  return (a > 0 && b > 0) || (a < 0 && b < 0) ? Real(0.25) * smaller : Real(0);
}

/// `Rules::kEnergy` names a variable (or is negative) that holds
/// `Rules::kinetic_and_magnetic_energy(values)` and a positive remainder. The remainder is what
/// gets interpolated: interpolating the total and the magnetic field apart gives negative pressure
/// at low beta.
template <class Shape, class Rules>
class Prolongation {
 public:
  using Real = typename Shape::Real;
  using Values = typename Shape::Values;
  static constexpr int kDimensions = Shape::kDimensions;
  static constexpr int kChildren = 1 << kDimensions;

  /// `stencil.read(cell)` gives a coarse cell. `stencil.finer_source(cell, use)` calls `use` with
  /// the cell's Source if finer data exist there.
  template <class Stencil>
  HOST_DEVICE Prolongation(const Stencil& stencil, const Int3& cell, const Double3& inverse_dx) {
    std::array<Cell<Shape>, 2 * kDimensions + 1> around;  // Below and above by axis, then itself.
    NO_UNROLL
    for (int n = 0; n <= 2 * kDimensions; ++n) {
      around[n] = stencil.read(moved(cell, n < 2 * kDimensions ? n / 2 : -1, 2 * (n % 2) - 1));
    }
    parent_ = around.back().centred();
    UNROLL
    for (int axis = 0; axis < kDimensions; ++axis) {
      const Values below = split_energy(around[2 * axis].centred());
      const Values above = split_energy(around[2 * axis + 1].centred());
      const Values centre = split_energy(parent_);
      offsets_[axis] =
          Values::from([&](int n) { return child_change(below[n], centre[n], above[n]); });
    }
    UNROLL
    for (int axis = 0; axis < Shape::kFaces; ++axis) {
      UNROLL
      for (int side = 0; side < 2; ++side) set_outer_faces(stencil, cell, around, axis, side);
    }
    UNROLL
    for (int axis = 0; axis < Shape::kFaces; ++axis) set_inner_faces(axis, inverse_dx);
  }

  /// Scales the children's remainders so that they hold the parent's energy, if that leaves them
  /// positive; failing that, tries again with fewer slopes. Returns whether the energy is kept.
  HOST_DEVICE bool keep_energy() {
    if constexpr (Rules::kEnergy >= 0) {
      NO_UNROLL
      for (int attempt = 0; attempt < 2; ++attempt) {
        Real kinetic_and_magnetic = 0;
        NO_UNROLL
        for (int n = 0; n < kChildren; ++n)
          kinetic_and_magnetic += Rules::kinetic_and_magnetic_energy(child(n).centred());
        const Real remainder = parent_[Rules::kEnergy] - kinetic_and_magnetic / kChildren;
        if (remainder > 0) {
          remainder_scale_ = remainder / split_energy(parent_)[Rules::kEnergy];
          return true;
        }
        for (Values& offset : offsets_) {
          // The density keeps its slopes, which the scalars' match, and the velocity loses its.
          offset = Values::from(
              [&](int n) { return n < Rules::kEnergy ? parent_[n] / parent_[0] * offset[0] : 0; });
        }
      }
    }
    return Rules::kEnergy < 0;
  }

  HOST_DEVICE const Values& parent() const { return parent_; }
  HOST_DEVICE Cell<Shape> child(int number) const {
    const Int3 half = child_offset(number);
    Cell<Shape> cell{split_energy(parent_), {}};
    UNROLL
    for (int axis = 0; axis < kDimensions; ++axis) {
      cell.values = cell.values + sign(half[axis]) * offsets_[axis];
    }
    UNROLL
    for (int axis = 0; axis < Shape::kFaces; ++axis) {
      cell.face(axis, 0) = faces_[axis][place(axis, half)];
      cell.face(axis, 1) = faces_[axis][place(axis, moved(half, axis, 1))];
    }
    if constexpr (Rules::kEnergy >= 0) {
      Real& energy = cell.values[Rules::kEnergy];
      energy = remainder_scale_ * energy + Rules::kinetic_and_magnetic_energy(cell.centred());
    }
    return cell;
  }

 private:
  HOST_DEVICE static Real sign(int half) { return half == 0 ? Real(-1) : Real(1); }

  HOST_DEVICE static Values split_energy(Values values) {
    if constexpr (Rules::kEnergy >= 0)
      values[Rules::kEnergy] -= Rules::kinetic_and_magnetic_energy(values);
    return values;
  }

  /// Where a fine face is in `faces_[axis]`: three layers along the normal, of up to four each.
  HOST_DEVICE static int place(int axis, const Int3& at) {
    return 4 * at[axis] + at[(axis + 1) % 3] + 2 * at[(axis + 2) % 3];
  }

  /// Calls `body` with the position of each fine face in one layer.
  template <class Body>
  HOST_DEVICE static void for_layer(int axis, int layer, const Body& body) {
    UNROLL
    for (int number = 0; number < kChildren; ++number) {
      if ((number >> axis & 1) == 0) body(moved(child_offset(number), axis, layer));
    }
  }

  /// Fine faces that exist are kept. Others are interpolated within the coarse face.
  template <class Stencil, class Around>
  HOST_DEVICE void set_outer_faces(const Stencil& stencil, const Int3& cell, const Around& around,
                                   int axis, int side) {
    const Real centre = around.back().face(axis, side);
    for_layer(axis, 2 * side, [&](const Int3& at) {
      Real value = centre;
      UNROLL
      for (int across = 0; across < kDimensions; ++across) {
        if (across == axis) continue;
        value += sign(at[across]) * child_change(around[2 * across].face(axis, side), centre,
                                                 around[2 * across + 1].face(axis, side));
      }
      faces_[axis][place(axis, at)] = value;
    });
    stencil.finer_source(moved(cell, axis, 2 * side - 1), [&](const HaloSource<Shape>& source) {
      for_layer(axis, 2 * side, [&](const Int3& at) {
        faces_[axis][place(axis, at)] = source.fine_face(axis, moved(at, axis, 2 - 4 * side));
      });
    });
  }

  /// The sum over the outer faces normal to `axis` of their values, each times the sign of its
  /// position along `axis` and along every axis in `others`, over the number of children.
  HOST_DEVICE Real moment(int axis, unsigned others) const {
    Real sum = 0;
    for_layer(axis, 0, [&](const Int3& at) {
      Real term = faces_[axis][place(axis, moved(at, axis, 2))] - faces_[axis][place(axis, at)];
      UNROLL
      for (int other = 0; other < kDimensions; ++other) {
        if ((others >> other & 1) != 0) term *= sign(at[other]);
      }
      sum += term;
    });
    return sum / kChildren;
  }

  /// Toth & Roe (2002): every child gets the divergence of its parent.
  HOST_DEVICE void set_inner_faces(int axis, const Double3& inverse_dx) {
    const auto aspect = [&](int a, int b) {
      return static_cast<Real>(inverse_dx[a] / inverse_dx[b]);
    };
    Real curvature = 0;
    std::array<Real, 3> twist{};
    UNROLL
    for (int across = 0; across < kDimensions; ++across) {
      if (across == axis) continue;
      curvature += aspect(across, axis) * moment(across, 1U << axis);
      if constexpr (kDimensions == 3) {
        // The mixed moment of one component is shared between the other two.
        const int third = 3 - axis - across;
        const Real share = 1 / (1 + aspect(third, axis) * aspect(third, axis));
        twist[third] = share * aspect(across, axis) * moment(across, axes_but(3, across));
      }
    }
    for_layer(axis, 1, [&](const Int3& at) {
      const Real mean = Real(0.5) * (faces_[axis][place(axis, moved(at, axis, -1))] +
                                     faces_[axis][place(axis, moved(at, axis, 1))]);
      const int a = (axis + 1) % 3;
      const int b = (axis + 2) % 3;
      faces_[axis][place(axis, at)] =
          mean + curvature + sign(at[a]) * twist[a] + sign(at[b]) * twist[b];
    });
  }

  Values parent_;
  std::array<Values, kDimensions> offsets_;
  std::array<std::array<Real, 12>, Shape::kFaces> faces_;
  Real remainder_scale_ = 1;
};

}  // namespace dispatch
