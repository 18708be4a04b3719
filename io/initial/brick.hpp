// A box of cells of a uniform grid on the host, and how it is brought to another resolution.
#pragma once

#include <span>
#include <vector>

#include "patches/layout.hpp"

namespace dispatch {

/// The indices from `first` up to `end`, on a grid of any size.
struct CellRange {
  Long3 first{}, end{1, 1, 1};

  std::int64_t size(int axis) const { return end[axis] - first[axis]; }
  std::int64_t count() const { return size(0) * size(1) * size(2); }

  /// With x fastest.
  template <class Body>
  void for_each(const Body& body) const {
    for (std::int64_t k = first[2]; k < end[2]; ++k) {
      for (std::int64_t j = first[1]; j < end[1]; ++j) {
        for (std::int64_t i = first[0]; i < end[0]; ++i) body(Long3{i, j, k});
      }
    }
  }
};

inline Long3 shifted(Long3 cell, int axis, std::int64_t by) {
  cell[axis] += by;
  return cell;
}

/// Each cell holds the primitive variables of a layout, those on faces from its lower face, and
/// then the field on its three upper faces. All start at 0.
class Brick {
 public:
  Brick(const Layout& layout, const CellRange& range)
      : layout_(layout), range_(range), values_(range.count() * width()) {}

  const Layout& layout() const { return layout_; }
  const CellRange& range() const { return range_; }
  int width() const { return layout_.variables + (layout_.staggered ? 3 : 0); }
  /// Where a cell has the field along a used axis, on its lower (0) or upper (1) side.
  int face(int axis, int side) const {
    return side == 0 ? layout_.face_variable(axis) : layout_.variables + axis;
  }

  double* operator[](const Long3& cell) { return &values_[offset(cell)]; }
  const double* operator[](const Long3& cell) const { return &values_[offset(cell)]; }

  /// Adds the share of a cell `levels` finer to the means in the cell that holds it.
  void add_finer(const Long3& cell, int levels, const double* values);

 private:
  std::int64_t offset(const Long3& cell) const {
    const Long3& first = range_.first;
    const std::int64_t row = cell[1] - first[1] + range_.size(1) * (cell[2] - first[2]);
    return width() * (cell[0] - first[0] + range_.size(0) * row);
  }

  Layout layout_;
  CellRange range_;
  std::vector<double> values_;
};

/// The cells that `resampled` needs, for `wanted` on a grid `levels` finer (or if negative,
/// coarser).
CellRange range_needed(const CellRange& wanted, int dimensions, int levels);

/// Means, or limited linear interpolation. A cell's mean, the flux through its faces and its
/// divergence are those of its parts. `spacing` is the size of the cells of `source`.
Brick resampled(const Brick& source, const Double3& spacing, const CellRange& wanted, int levels);

}  // namespace dispatch
