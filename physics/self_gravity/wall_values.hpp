// The potential on isolated sides, from a coarse lattice of nodes that spans the box.
#pragma once

#include "patches/domain.hpp"
#include "patches/geometry.hpp"
#include "patches/state.hpp"
#include "physics/numerics/real.hpp"

namespace dispatch::poisson {

struct Lattice {
  Int3 intervals{1, 1, 1};
  Int3 nodes{1, 1, 1};  ///< As many along a periodic axis, and otherwise one more.

  /// The place of a cell's centre, in intervals.
  HOST_DEVICE double place(const Domain& domain, const PatchKey& key, int axis, int index) const {
    const auto cells = static_cast<double>(domain.cells[axis] << key.level);
    return (static_cast<double>(key.index[axis] * domain.patch + index) + 0.5) *
           (intervals[axis] * reciprocal(cells));
  }
  HOST_DEVICE int wrapped(int axis, int node) const {
    return node - side_of(node, nodes[axis]) * nodes[axis];
  }
};

struct WallValues {
  Lattice lattice;
  const float* values = nullptr;
  double scale = 0;

  /// On the face of a patch's cell, by cubics along the wall.
  HOST_DEVICE double at(const Domain& domain, const PatchKey& key, int face,
                        const Int3& cell) const {
    constexpr float kSixth = 1.0F / 6;
    struct Stencil {
      int count;
      State<int, 4> offsets;
      State<float, 4> weights;
    };
    std::array<Stencil, 2> stencils{Stencil{1, {}, {1}}, Stencil{1, {}, {1}}};
    const float* wall = values;
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int stride = Box{{}, lattice.nodes}.number(moved({}, axis, 1));
      if (axis == face / 2) wall += face % 2 * lattice.intervals[axis] * stride;
      if (axis == face / 2 || axis >= domain.dimensions) continue;
      const double place = lattice.place(domain, key, axis, cell[axis]);
      int first = static_cast<int>(place) - 1;
      if (lattice.nodes[axis] > lattice.intervals[axis]) {
        first = std::max(0, std::min(first, lattice.nodes[axis] - 4));
      }
      const auto u = static_cast<float>(place - first);
      const Stencil stencil{
          4,
          State<int, 4>::from([&](int n) { return lattice.wrapped(axis, first + n) * stride; }),
          {(1 - u) * (u - 2) * (u - 3) * kSixth, u * (u - 2) * (u - 3) / 2,
           u * (1 - u) * (u - 3) / 2, u * (u - 1) * (u - 2) * kSixth}};
      if (axis == 0 || (axis == 1 && face < 2)) {
        stencils[0] = stencil;
      } else {
        stencils[1] = stencil;
      }
    }
    // Differences, since the weights need not sum to 1 exactly.
    const float nearby = wall[stencils[0].offsets[0] + stencils[1].offsets[0]];
    float change = 0;
    UNROLL
    for (int n = 0; n < 16; ++n) {
      const int i = n % 4, j = n / 4;
      if (i >= stencils[0].count || j >= stencils[1].count) continue;
      change += stencils[0].weights[i] * stencils[1].weights[j] *
                (wall[stencils[0].offsets[i] + stencils[1].offsets[j]] - nearby);
    }
    return scale * (static_cast<double>(nearby) + change);
  }
};

}  // namespace dispatch::poisson
