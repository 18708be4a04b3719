#include "io/initial/brick.hpp"

#include <algorithm>
#include <cmath>

#include "patches/halo/prolongation.hpp"

namespace dispatch {
namespace {

/// Cuts cells in two along one axis. The face between the halves leaves both the same divergence.
Brick halved(const Brick& coarse, const Double3& spacing, const CellRange& wanted, int axis) {
  const Layout& layout = coarse.layout();
  Brick fine(layout, wanted);
  std::vector<double> offsets(fine.width());
  wanted.for_each([&](const Long3& cell) {
    Long3 parent = cell;
    parent[axis] >>= 1;
    const int half = static_cast<int>(cell[axis] & 1);
    const double* centre = coarse[parent];
    const double* below = coarse[shifted(parent, axis, -1)];
    const double* above = coarse[shifted(parent, axis, 1)];
    double* child = fine[cell];
    for (int n = 0; n < fine.width(); ++n) {
      offsets[n] = child_change(below[n], centre[n], above[n]);
      child[n] = half == 0 ? centre[n] - offsets[n] : centre[n] + offsets[n];
    }
    if (!layout.staggered) return;
    double middle = between_faces(centre[fine.face(axis, 0)], centre[fine.face(axis, 1)]);
    for (int across = 0; across < layout.dimensions; ++across) {
      if (across == axis) continue;
      middle += (offsets[fine.face(across, 1)] - offsets[fine.face(across, 0)]) * spacing[axis] /
                (2 * spacing[across]);
    }
    child[fine.face(axis, half)] = centre[fine.face(axis, half)];
    child[fine.face(axis, 1 - half)] = middle;
  });
  return fine;
}

/// After `cuts` cuts along x, y, z, x and so on.
Brick refined(const Brick& source, Double3 spacing, const CellRange& wanted, int cuts) {
  const int dimensions = source.layout().dimensions;
  const int axis = (cuts - 1) % dimensions;
  if (cuts == 1) return halved(source, spacing, wanted, axis);
  CellRange parents = wanted;
  parents.first[axis] = (wanted.first[axis] >> 1) - 1;
  parents.end[axis] = ((wanted.end[axis] - 1) >> 1) + 2;
  const Brick coarse = refined(source, spacing, parents, cuts - 1);
  for (int cut = 0; cut < cuts - 1; ++cut) spacing[cut % dimensions] /= 2;
  return halved(coarse, spacing, wanted, axis);
}

}  // namespace

void Brick::add_finer(const Long3& cell, int levels, const double* values) {
  double* means = (*this)[{cell[0] >> levels, cell[1] >> levels, cell[2] >> levels}];
  const std::int64_t parts = std::int64_t{1} << levels;
  const double share = std::ldexp(1.0, -levels * layout_.dimensions);
  for (int n = 0; n < layout_.variables; ++n) {
    const int axis = layout_.face_axis(n);
    if (axis == kCellCentred) {
      means[n] += share * values[n];
      continue;
    }
    for (const int side : {0, 1}) {
      if ((cell[axis] & (parts - 1)) != side * (parts - 1)) continue;
      means[face(axis, side)] += share * static_cast<double>(parts) * values[face(axis, side)];
    }
  }
}

CellRange range_needed(const CellRange& wanted, int dimensions, int levels) {
  constexpr int kMargin = 2;  // Slopes reach 1 + 1/2 + 1/4 + ... cells.
  CellRange needed = wanted;
  for (int axis = 0; axis < dimensions; ++axis) {
    const std::int64_t first = wanted.first[axis], end = wanted.end[axis];
    needed.first[axis] = levels > 0 ? (first >> levels) - kMargin : first << -levels;
    needed.end[axis] = levels > 0 ? ((end - 1) >> levels) + 1 + kMargin : end << -levels;
  }
  return needed;
}

Brick resampled(const Brick& source, const Double3& spacing, const CellRange& wanted, int levels) {
  const int dimensions = source.layout().dimensions;
  if (levels > 0) return refined(source, spacing, wanted, levels * dimensions);
  Brick means(source.layout(), wanted);
  range_needed(wanted, dimensions, levels).for_each([&](const Long3& cell) {
    means.add_finer(cell, -levels, source[cell]);
  });
  return means;
}

}  // namespace dispatch
