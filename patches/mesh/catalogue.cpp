#include "patches/mesh/catalogue.hpp"

#include "patches/platform/ranks.hpp"

namespace dispatch {

Catalogue catalogue_of(std::span<const Leaf> own_leaves) {
  std::vector<Leaf> leaves = ranks::concatenate(own_leaves);
  if (!std::ranges::is_sorted(leaves, precedes, &Leaf::key)) {
    std::ranges::stable_sort(leaves, precedes, &Leaf::key);  // The faster one, for sorted runs.
  }
  Catalogue catalogue;
  for (const Leaf& leaf : leaves) {
    if (leaf.owner == ranks::self())
      catalogue.own.push_back(static_cast<int>(catalogue.keys.size()));
    catalogue.keys.push_back(leaf.key);
    catalogue.owners.push_back(leaf.owner);
  }
  return catalogue;
}

}  // namespace dispatch
