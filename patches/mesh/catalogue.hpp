#pragma once

#include <span>
#include <vector>

#include "patches/mesh/tree.hpp"

namespace dispatch {

/// The leaves of all ranks, along the curve. It grows with the whole run, so it is only for files.
struct Catalogue {
  std::vector<PatchKey> keys;
  std::vector<int> owners;
  std::vector<int> own;  ///< This rank's numbers in `keys`: ascending, in long runs, perhaps none.
};

/// Collective.
Catalogue catalogue_of(std::span<const Leaf> own_leaves);

}  // namespace dispatch
