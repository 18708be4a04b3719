#pragma once

#include "patches/geometry.hpp"

namespace dispatch {

/// A cube of cells on one grid of a multigrid hierarchy, as kernels see it.
struct GridNode {
  static constexpr int kNone = -1;

  float* residual = nullptr;
  float* correction = nullptr;  ///< Null in a leaf that no finer one touches.
  int patch = kNone;            ///< If it is an own leaf.
  int parent = kNone;
  Int3 corner{};       ///< Its first cell in the parent.
  unsigned walls = 0;  ///< A bit for each face: 2 * axis for the lower, one more for the upper.
  /// By direction. Beyond a wall: the node of which that place is the mirror image.
  std::array<int, kDirections> around;
};

}  // namespace dispatch
