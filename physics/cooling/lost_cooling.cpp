#include "physics/cooling/lost_cooling.hpp"

#include <fmt/format.h>

namespace dispatch {

void inspect_lost_cooling(double lost, Precision precision, const Inspection& run) {
  if (!(lost > 2 * kNotableShare * run.internal_energy)) return;
  run.warn("precision",
           fmt::format("{} precision cannot hold the change in a step: by t = {:.6g}, "
                       "rounding has dropped physics.cooling worth {:.2g} of the internal "
                       "energy. Start the run with solver.precision: double.",
                       precision_name(precision), run.time, lost / run.internal_energy));
}

}  // namespace dispatch
