#pragma once

namespace dispatch {

/// What a patch asks of the leaves in each direction, itself included: a bit for each.
struct Flags {
  unsigned finer = 0;  ///< To be one level finer than the patch is.
  unsigned as_fine = 0;
  /// Where a criterion is NaN: its number times the cells of a patch, plus the cell's. Or -1.
  int undefined = -1;
};

}  // namespace dispatch
