#include "physics/gpu/tile_choice.hpp"

#include <utility>

namespace dispatch {

Tile choose_tile(const Layout& layout, const TileLimits& limits,
                 const std::function<int(int)>& resident) {
  const int dimensions = layout.dimensions, patch = layout.patch;
  const auto tile_of = [&](int nx, int ny) {
    return Tile{dimensions, nx, ny, layout.staggered && dimensions > 1, 0, layout.halo};
  };
  if (dimensions == 1) return tile_of(patch, 1);
  // Short rows waste a part of each load. Of equals, two blocks work through each other's barriers.
  const auto merit = [&](const Tile& tile) {
    const int blocks = resident(tile.threads());
    return std::pair(1.0 * blocks * tile.nx * tile.ny * tile.nx / tile.pitch(), blocks);
  };
  Tile best = tile_of(4, 4);
  for (int nx = patch; nx >= 4; --nx) {
    for (int ny = nx; ny >= 4; --ny) {
      const Tile tile = tile_of(nx, ny);
      const bool fits = patch % nx == 0 && patch % ny == 0 && tile.threads() <= limits.threads &&
                        tile.plane_size() <= limits.entries;
      if (fits && merit(tile) > merit(best)) best = tile;
    }
  }
  // An odd pitch spreads the cells of the ring's sides over the banks of shared memory.
  Tile padded = best;
  padded.padding = 1 - best.pitch() % 2;
  return padded.plane_size() <= limits.entries ? padded : best;
}

}  // namespace dispatch
