// The nodes of a multigrid hierarchy that one rank knows, and what it trades of them.
#pragma once

#include "patches/grids/directory.hpp"
#include "patches/grids/ladder.hpp"
#include "patches/grids/node.hpp"
#include "patches/mesh/mesh.hpp"
#include "patches/platform/messages.hpp"

namespace dispatch {

/// What a rank and the owner of a node trade. Borders have a bit for each direction.
struct NodeRequest {
  PatchKey key;
  unsigned residual_borders = 0, correction_borders = 0;  ///< The owner sends these.
  unsigned children = 0;  ///< It receives the restricted residuals of these.
};

/// The nodes are the leaves and all their ancestors. Each belongs to the rank of its first leaf,
/// but all ranks have the bottom. That comes first, then the own nodes by level, then ghosts.
struct NodeList {
  /// Collective.
  NodeList(const Ladder& ladder, const Mesh& mesh);

  std::vector<PatchKey> keys;
  std::vector<GridNode> nodes;  ///< They have no arrays yet.
  ByKey<int> numbers;
  int own_end = 0;
  ByRank<NodeRequest> asked, promised;  ///< Of other ranks, and to them.

 private:
  void add(const PatchKey& key, int patch);
  void add_own(const Ladder& ladder, const Mesh& mesh);
  void add_ghosts(const Ladder& ladder, int dimensions);
  void link(const Ladder& ladder, int dimensions);
};

}  // namespace dispatch
