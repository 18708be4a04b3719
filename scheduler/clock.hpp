#pragma once

#include <cstdint>

namespace dispatch {

/// The largest rate of any rank's patches, and what that would be without refinement.
struct Fastest {
  double rate = 0, on_root_grid = 0;
};

/// How far a run has come. A checkpoint holds all of it.
struct Clock {
  double time = 0;
  double time_error = 0;  ///< What rounding has dropped from `time` so far.
  double dt = 0;          ///< The length of the last step.
  std::int64_t step = 0;
  std::int64_t regrid_step = 0;  ///< The mesh was last adapted after this step.
  /// The least that the fastest rate has been, on the root grid, plus what sources have added
  /// since. 0 if it is not known yet.
  double explained_rate = 0;
  std::int64_t cell_updates = 0;
  std::int64_t saved_updates = 0;  ///< Those that global steps would have taken in addition.
};

}  // namespace dispatch
