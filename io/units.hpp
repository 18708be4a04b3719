#pragma once

#include <optional>
#include <string>

namespace dispatch {

/// The sizes of a run's units in cm, g and s. All numbers inside the program are in these units.
struct Units {
  double length = 1, mass = 1, time = 1;
  std::string names{};  ///< For the log: "pc, Myr, Msun".
};

/// The value of `units` that gives exactly these, or "none".
std::string units_text(const std::optional<Units>& units);

}  // namespace dispatch
