#include "physics/gpu/tile.hpp"

#include <algorithm>

namespace dispatch {

Tile choose_tile(int dimensions, int patch, bool corners, const TileLimits& limits) {
  if (dimensions == 1) return {1, patch, 1, false};
  const auto cells_in_hand = [&](const Tile& tile) {
    // Shared memory leaves room for few more blocks than the registers do.
    const int blocks =
        std::min(limits.blocks * limits.threads / tile.threads(), 2 * limits.blocks - 1);
    return blocks * tile.nx * tile.ny;
  };
  Tile best{dimensions, 4, 4, corners};
  for (int nx = patch; nx >= 4; --nx) {
    for (int ny = nx; ny >= 4; --ny) {
      const Tile tile{dimensions, nx, ny, corners};
      const bool fits = patch % nx == 0 && patch % ny == 0 && tile.threads() <= limits.threads &&
                        tile.plane_size() <= limits.entries;
      // Of equals, the squarer tile has the shorter ring.
      const auto merit = [&](const Tile& one) { return std::pair(cells_in_hand(one), one.ny); };
      if (fits && merit(tile) > merit(best)) best = tile;
    }
  }
  return best;
}

}  // namespace dispatch
