// Index arithmetic around one patch: boxes of cells, directions and octants.
#pragma once

#include <algorithm>

#include "patches/platform/team.hpp"

namespace dispatch {

constexpr int kUsualPatch = 16;       ///< Cells along each axis.
constexpr int kHalo = 2;              ///< Cells that the linear scheme reads beyond a patch.
constexpr int kWideHalo = kHalo + 1;  ///< The parabolic one, and a potential's gradient.

HOST_DEVICE Int3 moved(const Int3& at, int axis, int by) {
  return {at[0] + (axis == 0 ? by : 0), at[1] + (axis == 1 ? by : 0), at[2] + (axis == 2 ? by : 0)};
}
HOST_DEVICE Int3 operator+(const Int3& a, const Int3& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
HOST_DEVICE Int3 operator*(int factor, const Int3& a) {
  return {factor * a[0], factor * a[1], factor * a[2]};
}

/// Which half of its parent child number `child` takes along each axis.
HOST_DEVICE Int3 child_offset(int child) { return {child & 1, child >> 1 & 1, child >> 2}; }

/// For numbers from 0 to 2^21. A GPU has no integer division, and this takes a fifth of its
/// stand-in.
HOST_DEVICE int small_quotient(int number, int divisor) {
#ifdef __CUDA_ARCH__
  return static_cast<int>(
      __fdividef(static_cast<float>(number) + 0.5F, static_cast<float>(divisor)));
#else
  return number / divisor;
#endif
}

struct Box {
  Int3 first{};
  Int3 size{1, 1, 1};

  HOST_DEVICE int count() const { return size[0] * size[1] * size[2]; }
  HOST_DEVICE Int3 cell(int number) const {
    const int row = small_quotient(number, size[0]);
    const int plane = small_quotient(row, size[1]);
    return first + Int3{number - row * size[0], row - plane * size[1], plane};
  }
  HOST_DEVICE int number(const Int3& cell) const {
    return cell[0] - first[0] + size[0] * (cell[1] - first[1] + size[1] * (cell[2] - first[2]));
  }
  /// The faces normal to `axis`; the cells themselves if that is negative.
  HOST_DEVICE Box faces(int axis) const { return {first, moved(size, axis, 1)}; }
  /// Takes off the layer inside a face: 2 * axis for the lower, one more for the upper.
  HOST_DEVICE Box peel(int face) {
    const int axis = face / 2;
    const int length = axis == 0 ? size[0] : axis == 1 ? size[1] : size[2];
    const Box layer{moved(first, axis, face % 2 * (length - 1)), moved(size, axis, 1 - length)};
    *this = {moved(first, axis, 1 - face % 2), moved(size, axis, -1)};
    return layer;
  }
};

HOST_DEVICE Box cube(int dimensions, int edge) {
  return {{}, {edge, dimensions > 1 ? edge : 1, dimensions > 2 ? edge : 1}};
}

HOST_DEVICE Box grown(const Box& box, int dimensions, int margin) {
  const Int3 used{1, dimensions > 1 ? 1 : 0, dimensions > 2 ? 1 : 0};
  return {box.first + -margin * used, box.size + 2 * margin * used};
}

HOST_DEVICE Box intersection(const Box& a, const Box& b) {
  Box common;
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    common.first[axis] = std::max(a.first[axis], b.first[axis]);
    const int end = std::min(a.first[axis] + a.size[axis], b.first[axis] + b.size[axis]);
    common.size[axis] = std::max(end - common.first[axis], 0);
  }
  return common;
}

/// The places of the tiles that cover a box. The last along each axis may overhang it.
HOST_DEVICE Box tiles_over(const Box& box, const Int3& tile_size) {
  const auto along = [&](int axis) { return (box.size[axis] - 1) / tile_size[axis] + 1; };
  return {{}, {along(0), along(1), along(2)}};
}
HOST_DEVICE Box tile_of(const Box& box, const Int3& tile_size, const Int3& place) {
  const Int3 offset{place[0] * tile_size[0], place[1] * tile_size[1], place[2] * tile_size[2]};
  return {box.first + offset, tile_size};
}

/// The cells of the next coarser level that cover a box with even corners.
HOST_DEVICE Box coarsened(Box box, int dimensions) {
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (axis >= dimensions) continue;
    box.first[axis] /= 2;
    box.size[axis] /= 2;
  }
  return box;
}

/// Shares out the cells of a box among a team.
template <class Body>
HOST_DEVICE void for_each_cell(const Box& box, const Team& team, const Body& body) {
#ifdef __CUDA_ARCH__
  for (int number = team.lane; number < box.count(); number += team.size) body(box.cell(number));
#else
  static_cast<void>(team);
  for (int k = 0; k < box.size[2]; ++k) {
    for (int j = 0; j < box.size[1]; ++j) {
      for (int i = 0; i < box.size[0]; ++i) body(box.first + Int3{i, j, k});
    }
  }
#endif
}

// A direction is a side (-1, 0 or 1) along each axis, numbered with x fastest.
constexpr int kDirections = 27;
constexpr int kSelf = 13;

HOST_DEVICE int direction_of(const Int3& sides) {
  return kSelf + sides[0] + 3 * sides[1] + 9 * sides[2];
}
HOST_DEVICE Int3 sides_of(int direction) {
  return {direction % 3 - 1, direction / 3 % 3 - 1, direction / 9 - 1};
}
/// A face is 2 * axis for the lower, and one more for the upper.
HOST_DEVICE int direction_of_face(int face) {
  return direction_of(moved({}, face / 2, 2 * (face % 2) - 1));
}
HOST_DEVICE int side_of(int index, int edge) { return index < 0 ? -1 : index >= edge ? 1 : 0; }
HOST_DEVICE int direction_of(const Int3& cell, int edge) {
  return direction_of({side_of(cell[0], edge), side_of(cell[1], edge), side_of(cell[2], edge)});
}
/// The directions that exist in fewer dimensions are those within this of kSelf.
HOST_DEVICE int direction_reach(int dimensions) {
  return dimensions == 1 ? 1 : dimensions == 2 ? 4 : kSelf;
}

/// The cells within `thickness` outside a cube, in one direction.
HOST_DEVICE Box slab(int dimensions, int edge, int direction, int thickness) {
  const Int3 sides = sides_of(direction);
  Box box = cube(dimensions, edge);
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (sides[axis] == 0) continue;
    box.first[axis] = sides[axis] < 0 ? -thickness : edge;
    box.size[axis] = thickness;
  }
  return box;
}

/// The cells within `thickness` inside a cube, in one direction.
HOST_DEVICE Box border(int dimensions, int edge, int direction, int thickness) {
  const Box outside = slab(dimensions, edge, direction, thickness);
  return {outside.first + -thickness * sides_of(direction), outside.size};
}

// Octants are half a patch wide: four along each axis cover a patch and all that touches it. Each
// lies within one leaf, since the levels of leaves that touch differ by one at most.
HOST_DEVICE int octant_count(int dimensions) { return 1 << 2 * dimensions; }
HOST_DEVICE int octant_along(int index, int edge) {
  return index < 0 ? 0 : 2 * index < edge ? 1 : index < edge ? 2 : 3;
}
HOST_DEVICE int octant_of(int dimensions, int edge, const Int3& cell) {
  return octant_along(cell[0], edge) + (dimensions > 1 ? 4 * octant_along(cell[1], edge) : 0) +
         (dimensions > 2 ? 16 * octant_along(cell[2], edge) : 0);
}
/// One of the octants in a direction.
HOST_DEVICE int octant_towards(int dimensions, int direction) {
  return octant_of(dimensions, 2, 2 * sides_of(direction));
}
HOST_DEVICE int direction_of_octant(int dimensions, int octant) {
  const auto side = [&](int axis) {
    return axis < dimensions ? side_of((octant >> 2 * axis & 3) - 1, 2) : 0;
  };
  return direction_of({side(0), side(1), side(2)});
}

}  // namespace dispatch
