// What the kernels of reflux.hpp share. Include it from .cu files only.
#pragma once

#include "patches/platform/launch.hpp"
#include "patches/reflux.hpp"

namespace dispatch::corrections {

/// A thread for each edge along one axis, on a face of 16 by 16 cells.
constexpr TeamPolicy kFaceTeams{.size = 288};

/// A patch next to another, and where a face or an edge that they share is among its own indices.
struct Sharer {
  const PatchRecord* record = nullptr;
  Int3 index{};
  bool finer = false;

  /// The sharer of the face or edge `index` of `patch` that holds the adjoining `cell`.
  HOST_DEVICE static Sharer find(const PatchTable& table, int patch, const Int3& index,
                                 const Int3& cell) {
    const int other = table.patch_at(patch, cell);
    if (other == kOutside) return {};
    Sharer sharer{&table.records[other]};
    sharer.finer = sharer.record->key.level > table.records[patch].key.level;
    const int edge = table.layout.patch;
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      sharer.index[axis] = sharer.finer
                               ? 2 * index[axis] - (octant_along(cell[axis], edge) - 1) * edge
                               : index[axis] - side_of(cell[axis], edge) * edge;
    }
    return sharer;
  }

  template <class Real>
  HOST_DEVICE Real value(const Block<Real>& block, int variable, int face_axis,
                         unsigned fine_axes) const {
    return finer ? fine_mean(block, variable, index, face_axis, fine_axes)
                 : block.at(variable, index, face_axis);
  }
};

/// Calls `write(n, read(n))` for each variable at cell centres. Several are read before any is
/// written, so that a GPU waits for them together.
template <class Read, class Write>
HOST_DEVICE void for_centred_variables(const Layout& layout, const Read& read, const Write& write) {
  constexpr int kTogether = 5;
  const int on_faces = layout.staggered ? layout.dimensions : 0;
  const int count = layout.variables - on_faces;
  const auto variable = [&](int n) { return n < layout.face_variable(0) ? n : n + on_faces; };
  for (int first = 0; first < count; first += kTogether) {
    std::array<decltype(read(0)), kTogether> values;
    UNROLL
    for (int n = 0; n < kTogether; ++n) values[n] = read(variable(std::min(first + n, count - 1)));
    UNROLL
    for (int n = 0; n < kTogether; ++n) {
      if (first + n < count) write(variable(first + n), values[n]);
    }
  }
}

template <template <class> class Kernel>
void launch_on(const Stream& stream, const PatchTable& table, const Bunch& bunch) {
  with_real(table.layout.precision, [&]<class Real>(Real) {
    launch(stream, bunch.count * bunch.teams, Kernel<Real>{table, bunch});
  });
}

}  // namespace dispatch::corrections
