#include "patches/mesh/mesh.hpp"

namespace dispatch {

Mesh::Mesh(std::shared_ptr<const Tree> tree, std::vector<int> owners, int rank)
    : tree_(std::move(tree)),
      owners_(std::move(owners)),
      patch_of_leaf_(tree_->size(), kFar),
      octants_(octant_count(tree_->domain().dimensions)) {
  for (int leaf = 0; leaf < tree_->size(); ++leaf) {
    if (owners_[leaf] != rank) continue;
    patch_of_leaf_[leaf] = own_count_++;
    leaves_.push_back(leaf);
  }
  find_leaves_around(0);
  if (own_count_ == tree_->size()) return;  // Patches and leaves then have the same numbers.

  for (const int leaf : around_) {
    if (leaf == kOutside || patch_of_leaf_[leaf] != kFar) continue;
    patch_of_leaf_[leaf] = count();
    leaves_.push_back(leaf);
  }
  // Sender and receiver must list the patches of a message in the same order.
  std::sort(leaves_.begin() + own_count_, leaves_.end());
  for (int patch = own_count_; patch < count(); ++patch) patch_of_leaf_[leaves_[patch]] = patch;
  find_leaves_around(own_count_);
  for (int& entry : around_) {
    if (entry != kOutside) entry = patch_of_leaf_[entry];
  }
}

std::vector<double> Mesh::for_all_leaves(std::span<const double> own) const {
  std::vector<double> values(tree_->size());
  for (int patch = 0; patch < own_count_; ++patch) values[leaves_[patch]] = own[patch];
  ranks::reduce<double>(values, ranks::Reduction::sum);
  return values;
}

void Mesh::find_leaves_around(int first) {
  distinct_octants_.resize(leaves_.size());
  around_.resize(leaves_.size() * octants_);
#pragma omp parallel for if (count() - first > kPatchesWorthThreads)
  for (int patch = first; patch < count(); ++patch) {
    distinct_octants_[patch] =
        tree_->find_around(leaves_[patch], std::span(around_).subspan(patch * octants_, octants_));
  }
}

}  // namespace dispatch
