// The values of a snapshot's ancestors: each cell is the mean of the cells that it covers.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "io/snapshot/rows.hpp"

namespace dispatch {

/// One variable on this rank's ancestors. A child of another rank's ancestor is coarsened at home
/// and sent there, so every mean is the same sum in the same order on any number of ranks.
class AncestorMeans {
 public:
  /// The arguments must outlive the means.
  AncestorMeans(const SnapshotRows& rows, const Domain& domain, Precision precision);

  /// Takes in the values of some of this rank's patches. Every leaf must come once.
  void add(std::span<const int> rows, std::span<const std::byte> values);
  /// Works up the tree from the leaves. Collective.
  void complete();

  std::span<const int> own_rows() const { return own_rows_; }
  /// The patches of `own_rows()`, once complete.
  std::span<std::byte> values() { return {values_.get(), own_rows_.size() * patch_bytes_}; }

 private:
  /// Coarsened children that travel between this rank and one other, in the order of their rows.
  struct Parcel {
    std::vector<int> rows;
    std::vector<std::byte> values;
  };
  using ParcelsByRank = std::map<int, Parcel>;

  void plan_parcels();
  void exchange(int level);
  std::byte* own_patch(int row) const;
  std::byte* place_in_parcel(int row);
  void copy_into_parent(int row, const std::byte* coarsened) const;

  const SnapshotRows& rows_;
  const Domain& domain_;
  Precision precision_;
  std::size_t patch_bytes_, coarsened_bytes_;
  std::vector<int> own_rows_;
  std::unique_ptr<std::byte[]> values_;
  std::vector<ParcelsByRank> outgoing_, incoming_;  ///< By the children's level.
};

}  // namespace dispatch
