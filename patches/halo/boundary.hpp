// Physical boundaries: each cell beyond one is the image of a cell within.
#pragma once

#include "patches/table.hpp"

namespace dispatch {

/// `Rules::changes_sign(variable, axis, boundary)` says how each variable is mirrored.
template <class Shape, class Rules>
class BoundaryImage {
 public:
  /// For a cell inside the domain.
  HOST_DEVICE explicit BoundaryImage(const Int3& cell) : original_(cell) {}
  /// For a cell near the patch `key`, on a grid on which that patch is `edge` cells wide.
  /// Boundaries along `open_axis` are disregarded.
  HOST_DEVICE BoundaryImage(const Domain& domain, const PatchKey& key, const Int3& cell, int edge,
                            int open_axis = -1)
      : original_(cell) {
    UNROLL
    for (int axis = 0; axis < Shape::kDimensions; ++axis) {
      const int side = side_of(cell[axis], edge);
      if (side == 0 || axis == open_axis || !domain.is_wall(key, axis, side)) continue;
      const Boundary boundary = domain.boundary[axis][side > 0];
      const int last = side < 0 ? 0 : edge - 1;
      const int depth = side * (cell[axis] - last) - 1;
      const bool outflow = !is_mirror(boundary);
      original_[axis] = outflow ? last : last - side * depth;
      // Outflow copies alternate their orientation, so that each face has one value.
      if (!outflow || depth % 2 == 0) reversed_ |= 1U << axis;
      if (outflow) continue;
      UNROLL
      for (int n = 0; n < Shape::kVariables; ++n) {
        if (Rules::changes_sign(n, axis, boundary)) negated_ ^= 1U << n;
      }
    }
  }

  /// The cell itself, if it is inside the domain.
  HOST_DEVICE const Int3& original() const { return original_; }

  HOST_DEVICE Cell<Shape> of(const Cell<Shape>& original) const {
    return Cell<Shape>::from([&](int n, int axis, int side) {
      auto value = original.values[n];
      if (axis != kCellCentred && side != static_cast<int>(reversed_ >> axis & 1)) {
        value = original.upper[axis];
      }
      return (negated_ >> n & 1) != 0 ? -value : value;
    });
  }

 private:
  Int3 original_;
  unsigned reversed_ = 0, negated_ = 0;
};

}  // namespace dispatch
