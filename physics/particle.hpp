#pragma once

#include "patches/platform/portable.hpp"

namespace dispatch {

/// A point mass, as files and pictures show it.
struct Particle {
  std::int64_t id = 0;
  double mass = 0;
  Double3 position{}, velocity{};
  Double3 spin{};  ///< The angular momentum about its centre of all that it has taken in.
  double birth_time = 0;
};

}  // namespace dispatch
