// The files of an image: its picture, and perhaps its array.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/analysis_settings.hpp"
#include "io/units.hpp"
#include "patches/domain.hpp"
#include "scheduler/clock.hpp"

namespace dispatch {

/// An image at one time.
struct Frame {
  Image image;
  Domain domain;
  Clock clock;
  std::vector<double> pixels;  ///< Row by row, from the lower left corner.
  std::optional<Units> units;
  Conversion of_time;  ///< The same for all frames of a run.
  std::vector<PatchKey> outlined = {};
  std::vector<Double3> marked = {};  ///< The places of sinks.
};

/// Does what only the main thread may do, and returns the rest of the work, which is nearly all.
/// `stem` is the path of the files without a suffix.
std::function<void()> begin_image_files(Frame frame, const std::string& stem);

}  // namespace dispatch
