#pragma once

#include "patches/table.hpp"
#include "physics/numerics/columns.hpp"

namespace dispatch::poisson {

/// Loads the densities in a tile of a patch of that `size`, at the tick's time, when the patch may
/// be in mid-substep.
template <class Tile, class Real, class Densities>
HOST_DEVICE void load_densities(const PatchTable& table, const PatchRecord& record,
                                const Int3& size, const Box& tile, Densities& densities,
                                const Team& team) {
  const Real* start = in_global_memory(table.start<Real>(record).data);
  Tile::each_load(tile, size, team, [&](const Int3& at, int cell) { densities[at] = start[cell]; });
  const auto done = static_cast<Real>(record.fraction_done(table.tick->index));
  if (done == 0) return;
  const Real* end = in_global_memory(table.end<Real>(record).data);
  Tile::each_load(tile, size, team, [&](const Int3& at, int cell) {
    densities[at] += done * (end[cell] - densities[at]);
  });
}

}  // namespace dispatch::poisson
