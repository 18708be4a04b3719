#pragma once

#include "physics/fofc/fluxes_by_order.hpp"
#include "physics/fofc/marks.hpp"
#include "physics/numerics/flux_recorder.hpp"

namespace dispatch {

/// The electric field on the edges of a tile of cells, so that the four cells around an edge need
/// not each find it. It is left 0 away from fresh marks. On the GPU it belongs in shared memory.
template <class Scheme>
class TileEdges {
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;
  static constexpr bool kSolid = Shape::kDimensions == 3;
  static constexpr int kFirstAxis = kSolid ? 0 : 2;

 public:
  static constexpr int kWidth = kSolid ? 8 : 16;

  struct Edge {
    Real second_order, change;
  };

  /// Also records each change, once. The team must synchronise before reading.
  HOST_DEVICE void find(const Box& tile, const Marks& marks, const FluxesByOrder<Scheme>& fluxes,
                        const FluxRecorder<Shape, true>& recorder, const Team& team) {
    NO_UNROLL
    for (int along = kFirstAxis; along < 3; ++along) {
      const int a = (along + 1) % 3;
      const int b = (along + 2) % 3;
      for_each_cell(tile.faces(a).faces(b), team, [&](const Int3& at) {
        Edge& edge = edges_[number(along, at)];
        edge = {};
        const Touch touch = marks.touching(at, a, b);
        if (!touch.fresh) return;
        const ByOrder<Real> field = fluxes.on_edge(along, at);
        edge = {field.second, touch.is_first() ? field.change() : 0};
        const auto owned = [&](int axis) {
          return at[axis] < tile.first[axis] + tile.size[axis] || at[axis] == fluxes.edge;
        };
        if (owned(a) && owned(b)) recorder.edge(along, at, edge.change);
      });
    }
  }

  HOST_DEVICE const Edge& at(int along, const Int3& place) const {
    return edges_[number(along, place)];
  }

 private:
  static constexpr int kCorners = kWidth + 1;
  static constexpr int kPerAxis = kCorners * kCorners * (kSolid ? kCorners : 1);

  /// A tile has at most kCorners corners in a row, so their remainders differ wherever it starts.
  HOST_DEVICE static int number(int along, const Int3& at) {
    return (along - kFirstAxis) * kPerAxis + at[0] % kCorners +
           kCorners * (at[1] % kCorners + kCorners * (at[2] % kCorners));
  }

  std::array<Edge, (3 - kFirstAxis) * kPerAxis> edges_;
};

}  // namespace dispatch
