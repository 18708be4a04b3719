// Loading the rim of a tile, whose cells only give the ring its slopes.
#pragma once

#include "physics/gpu/extras.hpp"

namespace dispatch {

/// One cell of the rim, in each plane in turn.
template <class Plan>
class RimCell {
  using Shape = typename Plan::Shape;

 public:
  /// It does nothing if the rim has no cell of that number.
  HOST_DEVICE RimCell(const Site<Plan>& site, int number)
      : table_(site.table), inputs_(site.inputs), header_(site.header), planes_(site.planes) {
    if (number >= site.tile.rim_size()) return;
    const Tile::Place place = site.tile.rim(number);
    i_ = site.corner.i + place.i;
    j_ = site.corner.j + place.j;
    entry_ = site.tile.plane_index(place);
  }

  HOST_DEVICE void fetch(int k) {
    forget(fetched_);
    extras_.begin_plane(k);
    if (entry_ < 0) return;
    const Int3 cell{i_, j_, k};
    const auto& view = header_.views.blocks[direction_of(cell, table_.layout.patch)];
    fetched_ = Cell<Shape>::read(view, cell);
    extras_.fetch(table_, header_, inputs_, view, cell);
  }
  HOST_DEVICE void publish(int k, const typename Plan::Scheme& scheme) const {
    if (entry_ < 0) return;
    planes_.primitives(k).put(entry_, scheme.primitive(fetched_));
    if constexpr (Plan::kExtras > 0) {
      planes_.extras(k).put(entry_,
                            extras_.take(table_, header_, inputs_, fetched_.values[0], {i_, j_}));
    }
    UNROLL
    for (int axis = 0; axis < (Shape::kFaces > 1 ? Shape::kFaces : 0); ++axis) {
      planes_.normal_slopes(k, axis).put(
          entry_, {converted<typename Plan::Flux>(normal_half_slope(fetched_, axis))});
    }
  }

 private:
  const PatchTable& table_;
  const MarchInputs& inputs_;
  const BlockHeader<Plan>& header_;
  Planes<Plan> planes_;
  int i_ = 0, j_ = 0, entry_ = -1;
  Cell<Shape> fetched_{};
  ExtraValues<Plan> extras_{};
};

/// Where columns have no registers to spare, a further warp loads the rim. This is a thread of it.
template <class Plan>
class RimLoader {
 public:
  static constexpr int kMostCells = 3 * kWarp;

  HOST_DEVICE RimLoader(const Site<Plan>& site, int lane)
      : cells_{{{site, lane}, {site, lane + kWarp}, {site, lane + 2 * kWarp}}} {}

  /// That of `march_planes_with_edges`.
  HOST_DEVICE static int phase_count(int edge) { return 2 * (edge + 3); }

  /// Does in one of those phases what the columns would do for the rim.
  HOST_DEVICE void keep_pace(int phase, int edge, const typename Plan::Scheme& scheme) {
    const int k = (phase - 1) / 2;
    UNROLL
    for (auto& cell : cells_) {
      if (phase == 0 || (phase % 2 == 1 && k <= edge)) cell.fetch(phase == 0 ? -1 : k);
    }
    UNROLL
    for (auto& cell : cells_) {
      if (phase % 2 == 0) cell.publish(k, scheme);
    }
  }

 private:
  std::array<RimCell<Plan>, 3> cells_;
};

}  // namespace dispatch
