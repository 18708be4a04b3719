// Reading a cell from a neighbour that may be finer, or in the middle of a substep.
#pragma once

#include "patches/table.hpp"

namespace dispatch {

/// The leaf in each octant around a patch. On the GPU it belongs in shared memory.
template <class Shape>
struct Leaves {
  using Real = typename Shape::Real;
  static constexpr int kNone = -2;  ///< In place of a level, beyond a physical boundary.

  struct Leaf {
    Real *start, *end;
    Real fraction_done;
    int level;  ///< Less the patch's.
  };
  std::array<Leaf, 1 << 2 * Shape::kDimensions> by_octant;
  Int3 corner;  ///< Of the patch within its parent, in the parent's cells.

  /// The team must synchronise before reading.
  HOST_DEVICE void find(const PatchTable& table, int patch, const Team& team) {
    const PatchKey& key = table.records[patch].key;
    for (int octant = team.lane; octant < static_cast<int>(by_octant.size()); octant += team.size) {
      const int other = table.neighbour(patch, octant);
      const PatchRecord& leaf = table.records[other == kOutside ? patch : other];
      by_octant[octant] = {table.start<Real>(leaf).data, table.end<Real>(leaf).data,
                           static_cast<Real>(leaf.fraction_done(table.tick->index)),
                           other == kOutside ? kNone : leaf.key.level - key.level};
    }
    if (team.lane == team.size - 1) corner = table.layout.patch / 2 * place_in_parent(key);
  }

  /// `cell` counts from the corner of the patch.
  HOST_DEVICE const Leaf& at(const Int3& cell, int edge) const {
    return by_octant[octant_of(Shape::kDimensions, edge, cell)];
  }
};

/// The stored values behind one cell near a patch.
template <class Shape>
class HaloSource {
 public:
  using Real = typename Shape::Real;

  /// `cell` counts from the corner of the patch, on its level (`coarsening` 0) or the next coarser
  /// one (1). The leaf that holds it must be on the cell's level or the next finer one.
  HOST_DEVICE HaloSource(const PatchTable& table, const Leaves<Shape>& leaves, const Int3& cell,
                         int coarsening)
      : table_(table), leaf_(leaves.at((1 + coarsening) * cell, table.layout.patch)) {
    const int edge = table.layout.patch;
    finer_ = leaf_.level > -coarsening;
    UNROLL
    for (int axis = 0; axis < Shape::kDimensions; ++axis) {
      int index = finer_ ? 2 * cell[axis] : coarsening * leaves.corner[axis] + cell[axis];
      index += index < 0 ? edge : 0;
      index -= index >= edge ? edge : 0;
      first_[axis] = index - (index >= edge ? edge : 0);
    }
  }

  HOST_DEVICE bool is_finer() const { return finer_; }

  /// `Rules` are those of Prolongation.
  template <class Rules>
  HOST_DEVICE Cell<Shape> read() const {
    // A due patch's other state is being written, so it must not be read even with weight 0.
    Real* const second = leaf_.fraction_done == 0 ? leaf_.start : leaf_.end;
    if (!finer_) {
      return blend_cells<Rules>(Cell<Shape>::read(block(leaf_.start), first_),
                                Cell<Shape>::read(block(second), first_));
    }
    Cell<Shape> cell = mean_in(leaf_.start);
    if (leaf_.fraction_done != 0) cell = blend_cells<Rules>(cell, mean_in(second));
    return cell;
  }

  /// A stored face of a finer source, `offset` from the cell's lower corner.
  HOST_DEVICE Real fine_face(int axis, const Int3& offset) const {
    const auto in = [&](Real* state) {
      return block(state).at(Shape::face_variable(axis), first_ + offset, axis);
    };
    return blend(in(leaf_.start), in(leaf_.fraction_done == 0 ? leaf_.start : leaf_.end));
  }

 private:
  HOST_DEVICE Block<Real> block(Real* state) const {
    return table_.state_in<Shape::kDimensions>(state);
  }
  HOST_DEVICE Cell<Shape> mean_in(Real* state) const {
    return Cell<Shape>::from([&](int n, int axis, int side) {
      return fine_mean(block(state), n, moved(first_, axis, 2 * side), axis,
                       axes_but(Shape::kDimensions, axis));
    });
  }

  HOST_DEVICE Real blend(Real start, Real end) const {
    return start + leaf_.fraction_done * (end - start);
  }
  /// Blends the internal energy. A blend of the total would heat gas that accelerates.
  template <class Rules>
  HOST_DEVICE Cell<Shape> blend_cells(const Cell<Shape>& start, const Cell<Shape>& end) const {
    Cell<Shape> cell = Cell<Shape>::from([&](int n, int axis, int side) {
      return side == 0 ? blend(start.values[n], end.values[n])
                       : blend(start.upper[axis], end.upper[axis]);
    });
    if constexpr (Rules::kEnergy >= 0) {
      if (leaf_.fraction_done == 0) return cell;
      const auto internal = [](const Cell<Shape>& state) {
        return state.values[Rules::kEnergy] - Rules::kinetic_and_magnetic_energy(state.centred());
      };
      const Real kinetic_and_magnetic = Rules::kinetic_and_magnetic_energy(cell.centred());
      const Real blended = blend(internal(start), internal(end));
      cell.values[Rules::kEnergy] =
          kinetic_and_magnetic +
          std::max(blended, Rules::least_internal_energy(kinetic_and_magnetic));
    }
    return cell;
  }

  const PatchTable& table_;
  typename Leaves<Shape>::Leaf leaf_;
  bool finer_;
  Int3 first_{};
};

}  // namespace dispatch
