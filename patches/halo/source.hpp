// Reading a cell from a neighbour that may be finer, or in the middle of a substep.
#pragma once

#include "patches/table.hpp"

namespace dispatch {

/// The stored values behind one cell near a patch.
template <class Shape>
class Source {
 public:
  using Real = typename Shape::Real;

  /// `cell` counts from the corner of `patch`, on its level (`coarsening` 0) or the next coarser
  /// one (1). The leaf that holds it must be on the cell's level or the next finer one.
  HOST_DEVICE Source(const PatchTable& table, int patch, const Int3& cell, int coarsening) {
    const PatchKey& key = table.records[patch].key;
    const PatchRecord& leaf = table.records[table.patch_at(patch, (1 + coarsening) * cell)];
    const int edge = table.layout.patch;
    start_ = table.start<Real>(leaf);
    end_ = table.end<Real>(leaf);
    fraction_ = static_cast<Real>(leaf.fraction_done(table.tick->index));
    finer_ = leaf.key.level > key.level - coarsening;
    UNROLL
    for (int axis = 0; axis < Shape::kDimensions; ++axis) {
      const int corner = coarsening * static_cast<int>(key.index[axis] & 1) * (edge / 2);
      int index = finer_ ? 2 * cell[axis] : corner + cell[axis];
      index += index < 0 ? edge : 0;
      index -= index >= edge ? edge : 0;
      first_[axis] = index - (index >= edge ? edge : 0);
    }
  }

  HOST_DEVICE bool is_finer() const { return finer_; }

  HOST_DEVICE Cell<Shape> read() const {
    if (!finer_) {
      return Cell<Shape>::from([&](int n, int axis, int side) {
        return now(
            [&](const Block<Real>& in) { return in.at(n, moved(first_, axis, side), axis); });
      });
    }
    return Cell<Shape>::from([&](int n, int axis, int side) {
      return now([&](const Block<Real>& in) {
        return fine_mean(in, n, moved(first_, axis, 2 * side), axis,
                         axes_but(Shape::kDimensions, axis));
      });
    });
  }

  /// A stored face of a finer source, `offset` from the cell's lower corner.
  HOST_DEVICE Real fine_face(int axis, const Int3& offset) const {
    return now([&](const Block<Real>& in) {
      return in.at(Shape::face_variable(axis), first_ + offset, axis);
    });
  }

 private:
  /// A due patch's other state is being written, so it must not be read even with weight 0.
  template <class Read>
  HOST_DEVICE Real now(const Read& read) const {
    const Real start = read(start_);
    return fraction_ == 0 ? start : start + fraction_ * (read(end_) - start);
  }

  Block<Real> start_, end_;
  Real fraction_;
  bool finer_;
  Int3 first_{};
};

}  // namespace dispatch
