// Reduces formulas of the state over all patches of all ranks, a bounded piece at a time.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "patches/platform/device_sums.hpp"
#include "src/analysis/kernels.hpp"
#include "src/simulation/engine.hpp"

namespace dispatch {

/// All but the constructor are collective, and give the same result on every rank.
class Reducer {
 public:
  /// How much it can hold at once.
  struct Room {
    std::size_t patches = 0, cells = 0;
    std::size_t voxels = 0;  ///< Of the largest grid that it will be given.
    bool ranges = false;
    int keys = 0;  ///< The most that a histogram has.
    std::size_t sums = 0;

    std::size_t device_bytes() const;
  };

  /// Takes all its memory now.
  Reducer(Engine& engine, const Room& room);

  /// The formula's mean over each voxel, x fastest. Valid until the next call.
  std::span<const double> means(const Formula& formula, const Grid& grid);
  /// Of the formula's finite values, or only its positive ones. Reversed if there are none.
  Range range(const Formula& formula, bool positive);
  /// The centre of the cell with the formula's largest finite value; of equals, the first on the
  /// lowest patch. Nothing if there is none.
  std::optional<Double3> place_of_largest(const Formula& formula);

  struct Key {
    const Formula& formula;
    std::span<const double> edges;
  };
  /// The integral of `weight` over the cells whose key lies below the edges, in each bin between
  /// them, above them, and is not a number. With a second key, those follow for each of its cases.
  std::vector<double> integrals(std::span<const Key> keys, const Formula& weight);

 private:
  /// Calls `work(bunch, first)` for each piece of `patches`, which begins at their entry `first`.
  template <class Work>
  void in_pieces(std::span<const int> patches, const Work& work);
  std::vector<int> own_patches() const;
  /// Of each own patch.
  std::vector<Range> ranges(const Formula& formula, bool positive);
  const Stream& stream() const { return engine_.fields.stream(); }
  const Domain& domain() const { return engine_.fields.table().domain; }

  Engine& engine_;
  std::size_t piece_;  ///< In patches.
  Buffer<int> patches_;
  Buffer<Footprint> footprints_;
  Buffer<double> values_, weights_, second_values_, voxels_, host_voxels_, edges_;
  Buffer<Range> ranges_;
  DeviceSums sums_;
};

}  // namespace dispatch
