#pragma once

#include "patches/layout.hpp"

namespace dispatch {

/// The fields through which packages and the solver's kernel meet. Those that no package has
/// declared do not exist.
struct CoupledFields {
  FieldPlace acceleration{}, slope_excess{};                 ///< Scratch that the solver reads.
  FieldPlace mass_flux{}, face_velocity{}, face_pressure{};  ///< Scratch that it fills.
  /// A cached byte: not 0 where dual energy trusted the total in the latest substep.
  FieldPlace warm{};
};

}  // namespace dispatch
