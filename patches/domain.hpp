// The box, its root grid and its boundaries, and the key that places a patch in it.
#pragma once

#include <algorithm>
#include <compare>

#include "patches/geometry.hpp"

namespace dispatch {

constexpr int kLargestPatch = 40;  ///< Cells along an edge.
constexpr int kMaxLevels = 20;     ///< Above the root grid.

enum class Boundary { periodic, outflow, reflect, reflect_normal_field, diode, hydrostatic };

/// Beyond the others lie copies of the last cell, which a package may then change.
HOST_DEVICE bool is_mirror(Boundary boundary) {
  return boundary == Boundary::reflect || boundary == Boundary::reflect_normal_field;
}

struct PatchKey {
  int level = 0;  ///< 0 on the root grid.
  Long3 index{};  ///< Position among the patches of that level; 0 on unused axes.

  bool operator==(const PatchKey&) const = default;
};

/// Which half of its parent a patch takes along each axis.
HOST_DEVICE Int3 place_in_parent(const PatchKey& key) {
  const auto half = [&](int axis) { return static_cast<int>(key.index[axis] & 1); };
  return {half(0), half(1), half(2)};
}

/// An unused axis has one cell, spans [0, 1], is periodic and is never refined.
struct Domain {
  int dimensions = 1;
  int patch = kUsualPatch;  ///< Cells along each used axis of a patch.
  Long3 cells{16, 1, 1};
  Double3 lower{0, 0, 0};
  Double3 upper{1, 1, 1};
  std::array<std::array<Boundary, 2>, 3> boundary{};  ///< By axis, then lower and upper side.
  /// A bit for each side that gas can cross: 2 * axis for the lower, one more for the upper.
  unsigned open_sides = 0;

  HOST_DEVICE int patch_cells(int axis) const { return axis < dimensions ? patch : 1; }
  HOST_DEVICE int cells_per_patch() const {
    return patch_cells(0) * patch_cells(1) * patch_cells(2);
  }
  HOST_DEVICE std::int64_t patches_along(int axis, int level) const {
    return axis < dimensions ? cells[axis] / patch << level : 1;
  }
  std::int64_t root_patches() const {
    return patches_along(0, 0) * patches_along(1, 0) * patches_along(2, 0);
  }
  HOST_DEVICE double cell_size(int axis, int level) const {
    return (upper[axis] - lower[axis]) /
           static_cast<double>(axis < dimensions ? cells[axis] << level : 1);
  }
  HOST_DEVICE double cell_volume(int level) const {
    return cell_size(0, level) * cell_size(1, level) * cell_size(2, level);
  }
  bool has_walls() const {
    return boundary[0][0] != Boundary::periodic || boundary[1][0] != Boundary::periodic ||
           boundary[2][0] != Boundary::periodic;
  }
  /// Whether a physical boundary is next to a patch, on side -1 or 1 of an axis.
  HOST_DEVICE bool is_wall(const PatchKey& key, int axis, int side) const {
    if (boundary[axis][0] == Boundary::periodic) return false;
    return side < 0 ? key.index[axis] == 0
                    : (key.index[axis] + 1) * patch == cells[axis] << key.level;
  }
  /// A bit for each face of a patch that lies on an open side.
  HOST_DEVICE unsigned open_faces(const PatchKey& key) const {
    unsigned faces = 0;
    UNROLL
    for (int face = 0; face < 6; ++face) {
      if (is_wall(key, face / 2, 2 * (face % 2) - 1)) faces |= 1U << face;
    }
    return faces & open_sides;
  }

  /// Coordinate of the point `offset` cells from the lower corner of a patch.
  HOST_DEVICE double coordinate(const PatchKey& key, int axis, double offset) const {
    const auto first = static_cast<double>(key.index[axis] * patch_cells(axis));
    return lower[axis] + (first + offset) * cell_size(axis, key.level);
  }
};

}  // namespace dispatch
