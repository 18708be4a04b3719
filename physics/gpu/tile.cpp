#include "physics/gpu/tile.hpp"

namespace dispatch {

Tile choose_tile(int dimensions, int patch, bool corners, int largest_plane) {
  if (dimensions == 1) return {1, patch, 1, false};
  Tile best{dimensions, 4, 4, corners};
  // Widths are multiples of 4, which keeps planes aligned for 16-byte accesses.
  for (int nx = patch; nx > 0; nx -= 4) {
    for (int ny = nx; ny >= 4; --ny) {
      const Tile tile{dimensions, nx, ny, corners};
      const bool fits = patch % nx == 0 && patch % ny == 0 &&
                        tile.threads() <= Tile::kMostThreads && tile.plane_size() <= largest_plane;
      if (fits && tile.threads() * best.nx * best.ny < best.threads() * nx * ny) best = tile;
    }
  }
  return best;
}

}  // namespace dispatch
