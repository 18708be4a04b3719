#pragma once

#include <algorithm>
#include <bit>
#include <memory>

#include "patches/mesh/tree.hpp"
#include "patches/platform/ranks.hpp"
#include "patches/table.hpp"

namespace dispatch {

/// One rank's part of the tree. Its patches are numbered from 0: its own leaves first, then a
/// ghost patch for each leaf of another rank that touches them. Messages keep the borders of the
/// ghost patches up to date, so nothing else needs to know where a neighbour lives.
class Mesh {
 public:
  static constexpr int kFar = -2;  ///< In place of a leaf that is neither own nor a ghost patch.

  Mesh(std::shared_ptr<const Tree> tree, std::vector<int> owners, int rank);

  const Tree& tree() const { return *tree_; }
  const std::shared_ptr<const Tree>& shared_tree() const { return tree_; }
  std::span<const int> owners() const { return owners_; }

  int own_count() const { return own_count_; }
  int count() const { return static_cast<int>(leaves_.size()); }
  bool is_ghost(int patch) const { return patch >= own_count_; }
  std::span<const int> own_leaves() const { return std::span(leaves_).first(own_count_); }
  int leaf(int patch) const { return leaves_[patch]; }
  int patch_of(int leaf) const { return patch_of_leaf_[leaf]; }
  int owner(int patch) const { return owners_[leaves_[patch]]; }
  const PatchKey& key(int patch) const { return tree_->leaves()[leaves_[patch]]; }

  /// The patch in each octant: kOutside, or for a ghost patch perhaps kFar.
  std::span<const int> around(int patch) const {
    return std::span(around_).subspan(patch * octants_, octants_);
  }
  std::span<const int> around_own() const {
    return std::span(around_).first(own_count_ * octants_);
  }
  /// Calls `body(other)` for each patch that touches an own one, with fewer repeats than `around`.
  template <class Body>
  void for_neighbours(int patch, const Body& body) const {
    const int* others = around(patch).data();
    for (std::uint64_t rest = distinct_octants_[patch]; rest != 0; rest &= rest - 1) {
      body(others[std::countr_zero(rest)]);
    }
  }
  /// Whether an own patch touches a ghost patch, and so must wait for messages.
  bool on_border(int patch) const {
    return count() > own_count_ &&
           std::ranges::any_of(around(patch), [&](int other) { return is_ghost(other); });
  }

  /// Collective. From a value for each own patch, one for each leaf.
  std::vector<double> for_all_leaves(std::span<const double> own) const;

  /// Collective. Raises `values`, one for each leaf, until each is at least
  /// `least(leaf, neighbouring leaf)`. Returns whether any changed.
  template <class Least>
  bool raise_until_met(std::vector<std::int8_t>& values, const Least& least) const;

 private:
  /// Leaves new entries unset. One thread would take longer to zero them than all take to fill
  /// them.
  template <class T>
  struct Unset : std::allocator<T> {
    template <class Other>
    struct rebind {
      using other = Unset<Other>;
    };  // NOLINT(readability-identifier-naming)
    void construct(T* /*place*/) {}
    void construct(T* place, const T& value) { *place = value; }
  };

  /// Appends to `around_` the leaves around the patches from `first` on.
  void find_leaves_around(int first);

  std::shared_ptr<const Tree> tree_;
  std::vector<int> owners_, patch_of_leaf_, leaves_;
  std::vector<int, Unset<int>> around_;
  std::vector<std::uint64_t> distinct_octants_;
  std::size_t octants_;
  int own_count_ = 0;
};

/// Below this many patches, a loop over them on the host is not worth waking threads for.
constexpr int kPatchesWorthThreads = 256;

template <class Least>
bool Mesh::raise_until_met(std::vector<std::int8_t>& values, const Least& least) const {
  for (bool changed = false;; changed = true) {
    std::vector<std::int8_t> raised = values;
#pragma omp parallel for if (own_count_ > kPatchesWorthThreads)
    for (int patch = 0; patch < own_count_; ++patch) {
      int value = std::max<int>(0, values[leaves_[patch]]);
      for_neighbours(patch, [&](int other) {
        value = std::max<int>(value, least(leaves_[patch], leaves_[other]));
      });
      raised[leaves_[patch]] = static_cast<std::int8_t>(value);
    }
    ranks::reduce<std::int8_t>(raised, ranks::Reduction::max);
    if (raised == values) return changed;
    values = std::move(raised);
  }
}

}  // namespace dispatch
