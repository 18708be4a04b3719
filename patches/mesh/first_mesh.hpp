// A rank's equal run of the curve, which it can find without messages.
#pragma once

#include "patches/mesh/mesh.hpp"
#include "patches/platform/ranks.hpp"

namespace dispatch {

struct Share {
  int rank = ranks::self(), of_ranks = ranks::count();
  bool loopback = false;
};

Mesh share_of_roots(const Domain& domain, const Share& share = {});
/// `keys` are all leaves of a balanced tree, in order.
Mesh share_of_leaves(const Domain& domain, std::span<const PatchKey> keys, const Share& share = {});

}  // namespace dispatch
