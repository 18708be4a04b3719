// Reductions of one value for each cell of some patches. They know no equations, all their
// pointers are to the device, and no sum's order is left to chance.
#pragma once

#include "io/analysis_settings.hpp"
#include "patches/geometry.hpp"
#include "patches/platform/exact_sum.hpp"
#include "patches/platform/stream.hpp"
#include "patches/table.hpp"

namespace dispatch {

/// Where a patch lies in a grid.
struct Footprint {
  Box voxels;  ///< All that it may overlap.
  PatchKey key;
};

/// Nothing if the patch lies outside the grid.
std::optional<Footprint> footprint_in(const Grid& grid, const Domain& domain, const PatchKey& key);

/// Adds to each voxel within `reach` the patches' share of its mean.
struct Deposit {
  Domain domain;
  Grid grid;
  Box reach;
  const Footprint* footprints;
  int patches;
  const double* values;
  double* voxels;
};
void deposit(const Stream& stream, const Deposit& work);

/// Each patch's range of finite values, or only of positive ones. An empty range is reversed.
void find_ranges(const Stream& stream, int patches, int cells_per_patch, const double* values,
                 bool positive, Range* ranges);

/// The sums of a histogram are for the keys below its first edge, in each bin, above its last edge,
/// and not a number.
constexpr int kSumsBesideBins = 3, kMostSums = kMostBins + kSumsBesideBins;

/// Adds each cell's weight times its volume to the sum for its key.
struct Binning {
  PatchTable table;
  Bunch bunch;
  double* keys;  ///< Overwritten.
  const double* weights;
  const double* edges;  ///< One more than the bins.
  int bins;
  ExactSum* sums;
};
void add_to_bins(const Stream& stream, const Binning& work);

/// The same with a second key. The sums run through all those of the first for each of the second.
struct DoubleBinning : Binning {
  const double *second_keys, *second_edges;
  int second_bins;
};
void add_to_bins(const Stream& stream, const DoubleBinning& work);

}  // namespace dispatch
