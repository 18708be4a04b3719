#pragma once

#include <functional>

#include "patches/layout.hpp"
#include "physics/gpu/tile.hpp"

namespace dispatch {

/// What a kernel was compiled for.
struct TileLimits {
  int threads = 0;                ///< For columns, in a block.
  int blocks = 1;                 ///< Of that many threads, on a multiprocessor.
  int entries = 0;                ///< In a plane.
  bool spares_registers = false;  ///< Even without packages.
};

/// The tile with which a multiprocessor has the most cells in hand. `resident(threads)` is how many
/// blocks of that size it holds.
Tile choose_tile(const Layout& layout, const TileLimits& limits,
                 const std::function<int(int)>& resident);

}  // namespace dispatch
