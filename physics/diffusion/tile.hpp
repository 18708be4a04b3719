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
  /// Of the cells that are updated next. It starts so far below that the first ones are loaded.
  int plane = Dimensions == 3 ? -3 : -1;

  HOST_DEVICE int planes() const { return Dimensions == 3 ? edge_ : 1; }
  HOST_DEVICE bool has_row(int row) const {
    return row >= first_row_ && row < first_row_ + work.rows;
  }
  /// Whether the workspace has the cells for `solved`.
  HOST_DEVICE bool is_loaded() const { return plane >= (Dimensions == 3 ? -1 : 0); }
  HOST_DEVICE Box next_to_load() const {
    const int z = plane + (Dimensions == 3 ? 2 : 1);
    const Box rows{{0, first_row_, z},
                   {edge_, work.rows, z <= (Dimensions == 3 ? edge_ : 0) ? 1 : 0}};
    return grown(rows, Dimensions == 1 ? 1 : 2, 1);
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

  /// What `read(zero, index)` gives in a box. A GPU holds it in registers, and a CPU reads it only
  /// when it is used.
  template <class Read>
  struct Fetched {
    const Tile& tile;
    Box box;
    Read read;
    decltype(std::declval<Read>()(V(0), Int3{})) value{};

    /// Calls `body(zero, index, value)`.
    template <class Body>
    HOST_DEVICE void use(const Body& body) const {
#ifdef __CUDA_ARCH__
      tile.for_places(box, [&](V zero, const Int3& at) { body(zero, at, value); });
#else
      tile.for_places(box, [&](auto zero, const Int3& at) { body(zero, at, read(zero, at)); });
#endif
    }
  };
  template <class Read>
  HOST_DEVICE Fetched<Read> fetch(const Box& box, const Read& read) const {
    Fetched<Read> fetched{*this, box, read};
#ifdef __CUDA_ARCH__
    for_places(box, [&](V zero, const Int3& at) { fetched.value = read(zero, at); });
#endif
    return fetched;
  }

  /// Like `for_places`, one at a time.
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
