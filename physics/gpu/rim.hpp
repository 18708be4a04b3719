// Loading the rim of a tile, whose cells only give the ring its slopes.
#pragma once

#include "physics/gpu/station.hpp"

namespace dispatch {

/// One cell of the rim, in each plane in turn.
template <class Shape, int PlaneEntries>
class RimCell {
 public:
  /// It does nothing if the rim has no cell of that number.
  HOST_DEVICE RimCell(const Site<Shape, PlaneEntries>& site, int number)
      : table_(site.table), header_(site.header), planes_(site.planes) {
    if (number >= site.tile.rim_size()) return;
    const Tile::Place place = site.tile.rim(number);
    i_ = site.corner.i + place.i;
    j_ = site.corner.j + place.j;
    entry_ = site.tile.plane_index(place);
  }

  HOST_DEVICE void fetch(int k) {
    forget(fetched_);
    if (entry_ >= 0) fetched_ = header_.views.read({i_, j_, k}, table_.layout.patch);
  }
  template <class Equations>
  HOST_DEVICE void publish(const Equations& equations) const {
    if (entry_ < 0) return;
    planes_.primitives().put(entry_, equations.primitive(fetched_.centred()));
    UNROLL
    for (int axis = 0; axis < (Shape::kFaces > 1 ? Shape::kFaces : 0); ++axis) {
      planes_.normal_slopes(axis).put(entry_, {normal_half_slope(fetched_, axis)});
    }
  }

 private:
  const PatchTable& table_;
  const BlockHeader<Shape>& header_;
  Planes<Shape, PlaneEntries> planes_;
  int i_ = 0, j_ = 0, entry_ = -1;
  Cell<Shape> fetched_{};
};

/// Where columns have no registers to spare, a further warp loads the rim. This is a thread of it.
template <class Shape, int PlaneEntries>
class RimLoader {
 public:
  static constexpr int kMostCells = 3 * kWarp;

  HOST_DEVICE RimLoader(const Site<Shape, PlaneEntries>& site, int lane)
      : cells_{{{site, lane}, {site, lane + kWarp}, {site, lane + 2 * kWarp}}} {}

  /// That of `march_planes_with_edges`.
  HOST_DEVICE static int phase_count(int edge) { return 2 * (edge + 3); }

  /// Does in one of those phases what the columns would do for the rim.
  template <class Equations>
  HOST_DEVICE void keep_pace(int phase, int edge, const Equations& equations) {
    const int k = (phase - 1) / 2;
    UNROLL
    for (auto& cell : cells_) {
      if (phase == 0 || (phase % 2 == 1 && k <= edge)) cell.fetch(phase == 0 ? -1 : k);
    }
    UNROLL
    for (auto& cell : cells_) {
      if (phase % 2 == 0) cell.publish(equations);
    }
  }

 private:
  std::array<RimCell<Shape, PlaneEntries>, 3> cells_;
};

}  // namespace dispatch
