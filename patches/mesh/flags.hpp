#pragma once

namespace dispatch {

/// What a patch asks of the leaves in each direction, itself included: a bit for each.
struct Flags {
  unsigned finer = 0;  ///< To be one level finer than the patch is.
  unsigned as_fine = 0;
};

}  // namespace dispatch
