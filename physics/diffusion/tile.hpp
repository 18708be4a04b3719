// Where a team is in its march through a patch, and how it shares out the places there.
#pragma once

#include "physics/diffusion/fluxes.hpp"

namespace dispatch::diffusion {

/// V is a number on the GPU, and a SIMD pack on the CPU. An index names a cell, or a face or an
/// edge at its lower side.
template <class V, int Dimensions>
class Tile {
 public:
  using Real = RealOf<V>;

  HOST_DEVICE Tile(const Workspace& workspace, Real* values, int edge, int first_row,
                   const Team& team)
      : work(workspace), values_(values), edge_(edge), first_row_(first_row) {
    const int row = team.lane / work.pitch;
    own_ = {team.lane - row * work.pitch - 1, first_row + row - (Dimensions > 1 ? 1 : 0), 0};
    own_entry_ = team.lane;
  }

  const Workspace& work;
  int plane = Dimensions == 3 ? -1 : 0;  ///< Of the cells that are updated next.

  /// The cells that are loaded into one plane of the workspace.
  HOST_DEVICE Box loaded(int z) const {
    const Box rows{{0, first_row_, z}, {edge_, work.rows, 1}};
    return grown(rows, Dimensions < 3 ? Dimensions : 2, 1);
  }
  /// The cells whose lower faces and edges are solved. Those along z lie one plane higher.
  HOST_DEVICE Box solved() const {
    return {{0, first_row_, plane}, {edge_ + 1, work.rows + (Dimensions > 1 ? 1 : 0), 1}};
  }
  /// The places that are complete now, and that no other tile has. They lie between cells along
  /// the `staggered` axes, which have a bit each.
  HOST_DEVICE Box owned(unsigned staggered) const {
    const auto is_between = [&](int axis) {
      return axis < Dimensions && (staggered >> axis & 1) != 0 ? 1 : 0;
    };
    const int z = plane + is_between(2);
    const int more_rows = first_row_ + work.rows == edge_ ? is_between(1) : 0;
    return {{0, first_row_, z}, {edge_ + is_between(0), work.rows + more_rows, z >= 0 ? 1 : 0}};
  }

  /// Calls `body(zero, index)` for a box of one plane. The type of `zero` says how many places it
  /// is to take, from that index on along x.
  template <class Body>
  HOST_DEVICE void for_places(const Box& box, const Body& body) const {
    if (box.size[2] <= 0) return;
#ifdef __CUDA_ARCH__
    // A thread keeps to one entry, so that a warp meets each bank of shared memory once.
    if (static_cast<unsigned>(own_[0] - box.first[0]) < box.size[0] &&
        static_cast<unsigned>(own_[1] - box.first[1]) < box.size[1]) {
      body(V(0), Int3{own_[0], own_[1], box.first[2]});
    }
#else
    for (Int3 at = box.first; at[1] < box.first[1] + box.size[1]; ++at[1]) {
      const int end = box.first[0] + box.size[0];
      for (at[0] = box.first[0]; at[0] < end;) {
        // No pack may cross a side of the patch.
        const bool is_pack = at[0] >= 0 && at[0] + kLanesOf<V> <= std::min(end, edge_);
        is_pack ? body(V(0), at) : body(Real(0), at);
        at[0] += is_pack ? kLanesOf<V> : 1;
      }
    }
#endif
  }

  /// The same one place at a time.
  template <class Body>
  HOST_DEVICE void for_each_place(const Box& box, const Body& body) const {
#ifdef __CUDA_ARCH__
    for_places(box, [&](V /*zero*/, const Int3& at) { body(at); });
#else
    for_each_cell(box, Team{}, body);
#endif
  }

  HOST_DEVICE Real* cell_value(int value, const Int3& at) const {
    const int ring = Dimensions == 3 ? (at[2] + 3) % 3 : 0;
    return values_ + (ring * work.cell_values + value) * work.entries + entry(at);
  }
  /// `at` must be in the present plane.
  template <class W>
  HOST_DEVICE Cursor<W, Dimensions> cursor(const Int3& at) const {
    return {{cell_value(0, moved(at, 2, -1)), cell_value(0, at), cell_value(0, moved(at, 2, 1))},
            work.pitch,
            work.entries};
  }
  HOST_DEVICE Real* flux(int axis, int value, const Int3& at) const {
    const int set = axis == 2 ? 2 + (at[2] & 1) : axis;
    return values_ + work.first_flux + (set * work.face_values + value) * work.entries + entry(at);
  }
  HOST_DEVICE Real* emf(int along, const Int3& at) const {
    const int set = Dimensions == 3 && along < 2 ? 3 * (at[2] & 1) + along : along;
    return values_ + work.first_emf + set * work.entries + entry(at);
  }

  /// The next index along an axis, or the same one if the mesh lacks that.
  HOST_DEVICE static Int3 next(const Int3& at, int axis) {
    return moved(at, axis, axis < Dimensions ? 1 : 0);
  }

 private:
  HOST_DEVICE int entry(const Int3& at) const {
#ifdef __CUDA_ARCH__
    return own_entry_ + (at[0] - own_[0]) + work.pitch * (at[1] - own_[1]);
#else
    return at[0] + 1 + (Dimensions > 1 ? work.pitch * (at[1] - first_row_ + 1) : 0);
#endif
  }

  Real* values_;
  int edge_, first_row_;
  Int3 own_;  ///< On the GPU, the place of this thread.
  int own_entry_;
};

}  // namespace dispatch::diffusion
