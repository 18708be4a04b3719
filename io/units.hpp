// A run's units, and those in which its results are shown.
#pragma once

#include <optional>
#include <string>

#include "physics/formula/dimension.hpp"

namespace dispatch {

/// A unit, with powers after `^`, and how many of it the run's own unit makes.
struct Conversion {
  std::string unit;
  double factor = 1;

  /// "what [unit]", for a picture.
  std::string label(const std::string& what) const;
  /// The run's own unit, as unyt reads it.
  std::string for_unyt() const;
};

/// The sizes of a run's units in cm, g and s. All numbers inside the program are in these units.
struct Units {
  double length = 1, mass = 1, time = 1;
  std::string names{};  ///< For the log: "pc, Myr, Msun".

  /// With a field in gauss.
  Conversion to_cgs(const Dimension& dimension) const;
  /// Speeds in km/s, and a length, time or mass of `size` in the named unit that suits it. Anything
  /// else is in cgs.
  Conversion to_customary(const Dimension& dimension, double size = 1) const;
};

/// Of an integral over a mesh of fewer than three dimensions, that is per unit depth.
inline Dimension over_mesh(const Dimension& density, int dimensions) {
  return density * dimension::kLength.to_the(dimensions);
}

/// The value of `units` that gives exactly these, or "none".
std::string units_text(const std::optional<Units>& units);

}  // namespace dispatch
