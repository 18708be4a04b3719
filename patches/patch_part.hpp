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
      : patch(bunch.patches[item / count(table.layout)]), cells(table.layout.cells()) {
    cells.size[2] = planes(table.layout);
    cells.first[2] = item % count(table.layout) * cells.size[2];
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
