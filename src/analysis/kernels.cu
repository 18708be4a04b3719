#include <algorithm>
#include <cmath>
#include <limits>

#include "patches/platform/launch.hpp"
#include "src/analysis/kernels.hpp"

namespace dispatch {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// A grid's voxels along one axis, measured in the cells of a patch.
struct Ruler {
  double origin, step;

  HOST_DEVICE static Ruler of(const Grid& grid, const Domain& domain, const PatchKey& key,
                              int axis) {
    const double fineness = axis < domain.dimensions ? 1 << key.level : 1;
    const auto corner = static_cast<double>(key.index[axis] * domain.patch_cells(axis));
    return {grid.lower[axis] * fineness - corner,
            (grid.upper[axis] - grid.lower[axis]) / grid.size[axis] * fineness};
  }
};

/// The part of a voxel that lies within a patch, along one axis.
struct Overlap {
  double lower, upper, inverse_step;
  int first, end;  ///< The cells that it touches.

  HOST_DEVICE static Overlap of(const Ruler& ruler, int voxel, int cells) {
    const double edge = cells;
    const double lower = std::clamp(ruler.origin + voxel * ruler.step, 0.0, edge);
    const double upper = std::clamp(ruler.origin + (voxel + 1) * ruler.step, 0.0, edge);
    return {lower, upper, 1 / ruler.step, static_cast<int>(lower),
            static_cast<int>(std::ceil(upper))};
  }
  /// The fraction of the voxel that a cell takes.
  HOST_DEVICE double share(int cell) const {
    return (std::min(upper, cell + 1.0) - std::max(lower, cell + 0.0)) * inverse_step;
  }
};

/// A team owns a tile of voxels and goes through the patches in order, so no sum is shared.
struct DepositTiles : Deposit {
  Int3 tile_size;
  Box tiles;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const Box tile = tile_of(reach, tile_size, tiles.cell(item));
    for (int patch = 0; patch < patches; ++patch) {
      const Box common = intersection(tile, footprints[patch].voxels);
      if (common.count() == 0) continue;
      const PatchKey& key = footprints[patch].key;
      const std::array rulers{Ruler::of(grid, domain, key, 0), Ruler::of(grid, domain, key, 1),
                              Ruler::of(grid, domain, key, 2)};
      for_each_cell(common, team, [&](const Int3& at) {
        const std::size_t row = at[1] + std::size_t{1} * grid.size[1] * at[2];
        voxels[at[0] + grid.size[0] * row] += share_of_mean(patch, rulers, at);
      });
      team.synchronise();
    }
  }

  HOST_DEVICE double share_of_mean(int patch, const std::array<Ruler, 3>& rulers,
                                   const Int3& voxel) const {
    const Overlap x = Overlap::of(rulers[0], voxel[0], domain.patch_cells(0));
    const Overlap y = Overlap::of(rulers[1], voxel[1], domain.patch_cells(1));
    const Overlap z = Overlap::of(rulers[2], voxel[2], domain.patch_cells(2));
    const double* cells = values + std::ptrdiff_t{patch} * domain.cells_per_patch();
    double sum = 0;
    for (int k = z.first; k < z.end; ++k) {
      for (int j = y.first; j < y.end; ++j) {
        const double* row = cells + domain.patch * (j + domain.patch * k);
        double along_row = 0;
        for (int i = x.first; i < x.end; ++i) along_row += x.share(i) * row[i];
        sum += z.share(k) * y.share(j) * along_row;
      }
    }
    return sum;
  }
};

/// As many voxels as a team has threads, in a shape as round as `reach` allows.
Int3 tile_within(const Box& reach) {
  Box tile;
  for (int turn = 0; turn < 24 && tile.count() < Team::kGpuSize; ++turn) {
    if (tile.size[turn % 3] < reach.size[turn % 3]) tile.size[turn % 3] *= 2;
  }
  return tile.size;
}

struct FindRanges {
  int cells;
  const double* values;
  double above;
  Range* ranges;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    Range range{kInfinity, -kInfinity};
    for (int cell = team.lane; cell < cells; cell += team.size) {
      const double value = values[std::ptrdiff_t{item} * cells + cell];
      if (!(value > above && value < kInfinity)) continue;
      range = {std::min(range.least, value), std::max(range.largest, value)};
    }
    range = {-team.max(-range.least), team.max(range.largest)};
    if (team.lane == 0) ranges[item] = range;
  }
};

/// A bin holds its lower edge, and the last holds both.
HOST_DEVICE int sum_for(double key, const double* edges, int bins) {
  if (key < edges[0]) return 0;
  if (key > edges[bins]) return bins + 1;
  if (std::isnan(key)) return bins + 2;
  int below = 0;
  for (int above = bins; above - below > 1;) {
    const int middle = (below + above) / 2;
    (key < edges[middle] ? above : below) = middle;
  }
  return below + 1;
}

/// There are too many sums for a team to keep. Each thread takes a run of cells, and adds those in
/// a row that share a bin at once.
struct AddToDoubleBins : DoubleBinning {
  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int cells = table.domain.cells_per_patch(), share = (cells - 1) / team.size + 1;
    const double volume = table.domain.cell_volume(table.records[bunch.patches[item]].key.level);
    const std::ptrdiff_t first = std::ptrdiff_t{item} * cells;
    int current = 0;
    double gathered = 0;
    const auto hand_in = [&] {
      if (gathered != 0) sums[current].add_atomically(volume * gathered);
      gathered = 0;
    };
    for (int cell = team.lane * share; cell < std::min(cells, (team.lane + 1) * share); ++cell) {
      const int sum =
          sum_for(keys[first + cell], edges, bins) +
          (bins + kSumsBesideBins) * sum_for(second_keys[first + cell], second_edges, second_bins);
      if (sum != current) hand_in();
      current = sum;
      gathered += weights[first + cell];
    }
    hand_in();
  }
};

struct AddToBins : Binning {
  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int cells = table.domain.cells_per_patch();
    const std::ptrdiff_t first = std::ptrdiff_t{item} * cells;
    TEAM_SHARED std::array<double, kMostSums> own;
    for (int cell = team.lane; cell < cells; cell += team.size) {
      keys[first + cell] = sum_for(keys[first + cell], edges, bins);
    }
    for (int sum = team.lane; sum < bins + kSumsBesideBins; sum += team.size) own[sum] = 0;
    team.synchronise();
    // Each sum belongs to one thread, which takes the cells in order.
    for (int cell = 0; cell < cells; ++cell) {
      const auto sum = static_cast<int>(keys[first + cell]);
      if ((sum & (team.size - 1)) == team.lane) own[sum] += weights[first + cell];
    }
    const double volume = table.domain.cell_volume(table.records[bunch.patches[item]].key.level);
    for (int sum = team.lane; sum < bins + kSumsBesideBins; sum += team.size) {
      if (own[sum] != 0) sums[sum].add_atomically(volume * own[sum]);
    }
  }
};

}  // namespace

std::optional<Footprint> footprint_in(const Grid& grid, const Domain& domain, const PatchKey& key) {
  Footprint footprint{{}, key};
  for (int axis = 0; axis < 3; ++axis) {
    const Ruler ruler = Ruler::of(grid, domain, key, axis);
    const double size = grid.size[axis];
    const double first = std::clamp(std::floor(-ruler.origin / ruler.step), 0.0, size);
    const double end =
        std::clamp(std::ceil((domain.patch_cells(axis) - ruler.origin) / ruler.step), 0.0, size);
    if (end <= first) return {};
    footprint.voxels.first[axis] = static_cast<int>(first);
    footprint.voxels.size[axis] = static_cast<int>(end - first);
  }
  return footprint;
}

void deposit(const Stream& stream, const Deposit& work) {
  const Int3 tile_size = tile_within(work.reach);
  const DepositTiles kernel{work, tile_size, tiles_over(work.reach, tile_size)};
  launch(stream, kernel.tiles.count(), kernel);
}

void find_ranges(const Stream& stream, int patches, int cells_per_patch, const double* values,
                 bool positive, Range* ranges) {
  launch(stream, patches, FindRanges{cells_per_patch, values, positive ? 0 : -kInfinity, ranges});
}

void add_to_bins(const Stream& stream, const DoubleBinning& work) {
  launch(stream, work.bunch.count, AddToDoubleBins{work});
}

void add_to_bins(const Stream& stream, const Binning& work) {
  launch(stream, work.bunch.count, AddToBins{work});
}

}  // namespace dispatch
