// One block of threads for each patch leaves the card idle when few patches are due. So a pass over
// cells gives each block a few planes.
#pragma once

#include "patches/table.hpp"

namespace dispatch {

/// The parts follow from the size of a patch alone, so that sums do not depend on the bunch.
struct PatchPart {
  int patch;
  Box cells;

  HOST_DEVICE PatchPart(const PatchTable& table, const Bunch& bunch, int item)
      : patch(bunch.patches[item / count(table.layout)]),
        cells(cells_of(table.layout, item % count(table.layout))) {}

  HOST_DEVICE static Box cells_of(const Layout& layout, int number) {
    Box box = layout.cells();
    box.size[2] = planes(layout);
    box.first[2] = number * box.size[2];
    return box;
  }

  /// In one patch.
  HOST_DEVICE static int count(const Layout& layout) {
    return layout.cells().size[2] / planes(layout);
  }

 private:
  /// About four cells for each thread.
  HOST_DEVICE static int planes(const Layout& layout) {
    if (layout.dimensions < 3) return 1;
    return layout.patch == 16 ? 4 : layout.patch == 24 ? 2 : 1;
  }
};

/// For a pass that skips most patches, in a bunch that is either spread over their parts or not at
/// all. Calls `body(cells)` for those of the team.
template <class Body>
HOST_DEVICE void for_own_parts(const Layout& layout, const Bunch& bunch, int item,
                               const Body& body) {
  const int parts = PatchPart::count(layout);
  NO_UNROLL
  for (int number = item % bunch.teams; number < parts; number += bunch.teams)
    body(PatchPart::cells_of(layout, number));
}

/// Asks for the first `variables` of a state, in whole planes that the team is about to read.
template <class Real>
HOST_DEVICE void prefetch([[maybe_unused]] const Block<Real>& state,
                          [[maybe_unused]] const Box& cells, [[maybe_unused]] int variables,
                          [[maybe_unused]] const Team& team) {
#ifdef __CUDA_ARCH__
  constexpr int kPerLine = 128 / sizeof(Real);
  const int lines = cells.count() / kPerLine;
  for (int n = team.lane; n < lines * variables; n += team.size) {
    const int variable = small_quotient(n, lines);
    const Real* line = &state.at(variable, cells.first) + (n - variable * lines) * kPerLine;
    asm volatile("prefetch.global.L2 [%0];" ::"l"(line));
  }
#endif
}

}  // namespace dispatch
