// How a block of GPU threads covers a patch. Each thread has one column of cells along z: those of
// a tile, and those of a ring around it whose face states the tile needs. The rim, further
// out, is only loaded, for the ring's slopes.
#pragma once

#include "patches/geometry.hpp"

namespace dispatch {

constexpr int kWarp = 32;

struct Tile {
  int dimensions = 3;
  int nx = 16, ny = 16;
  bool corners = false;  ///< EMFs need the corners of the ring too.
  int padding = 0;       ///< Unused entries after each row of a plane.
  int halo = kHalo;      ///< The width of the ring and the rim together.

  struct Place {
    int i, j;
  };

  HOST_DEVICE int ring_size() const {
    return dimensions == 1 ? 2 : 2 * (nx + ny) + (corners ? 4 : 0);
  }
  HOST_DEVICE int rim_size() const {
    if (halo == kHalo) return frame_size(corners ? 1 : 0) + (corners || dimensions == 1 ? 0 : 4);
    return frame_size(corners ? 1 : 0) + frame_size(1) + (dimensions == 1 ? 0 : 4);
  }
  HOST_DEVICE int columns() const { return nx * ny + ring_size(); }
  HOST_DEVICE int threads() const {
    return (std::max(columns(), rim_size()) + kWarp - 1) / kWarp * kWarp;
  }
  HOST_DEVICE int per_patch(int patch) const {
    return small_quotient(patch, nx) * (dimensions > 1 ? small_quotient(patch, ny) : 1);
  }
  /// Where one of those begins.
  HOST_DEVICE Place corner(int patch, int number) const {
    const int along_x = small_quotient(patch, nx);
    const int row = small_quotient(number, along_x);
    return {(number - row * along_x) * nx, row * ny};
  }

  /// Shared memory holds planes of the tile with its ring and rim.
  HOST_DEVICE int pitch() const { return nx + 2 * halo + padding; }
  HOST_DEVICE int plane_size() const { return pitch() * (dimensions > 1 ? ny + 2 * halo : 1); }
  HOST_DEVICE int plane_index(Place place) const {
    return place.i + halo + (dimensions > 1 ? pitch() * (place.j + halo) : 0);
  }

  /// The tile comes first, so that whole warps can skip what the ring does not need.
  HOST_DEVICE Place column(int number) const {
    const int row = small_quotient(number, nx);
    return number < nx * ny ? Place{number - row * nx, row} : frame(number - nx * ny, 1, 0, 1);
  }
  HOST_DEVICE Place rim(int number) const {
    const int overhang = corners ? 1 : 0, outer = frame_size(overhang);
    if (halo == kHalo || number < outer) return frame(number, halo, overhang, 1);
    return frame(number - outer, 2, 1, 1 + overhang);
  }

 private:
  /// Without its corners.
  HOST_DEVICE int frame_size(int overhang) const {
    return dimensions == 1 ? 2 : 2 * (nx + ny) + 8 * overhang;
  }
  /// The upper row and column at a distance from the tile, the lower ones, then four corners.
  HOST_DEVICE Place frame(int number, int distance, int overhang, int corner_distance) const {
    if (dimensions == 1) return {number == 0 ? nx - 1 + distance : -distance, 0};
    const int row = nx + 2 * overhang;
    const int half = row + ny + 2 * overhang;
    const int along = number - half * ((number >= half) + (number >= 2 * half));
    if (number >= 2 * half) {
      return {along % 2 == 0 ? -corner_distance : nx - 1 + corner_distance,
              along / 2 == 0 ? -corner_distance : ny - 1 + corner_distance};
    }
    const bool upper = number < half;
    if (along < row) return {along - overhang, upper ? ny - 1 + distance : -distance};
    return {upper ? nx - 1 + distance : -distance, along - row - overhang};
  }
};

}  // namespace dispatch
