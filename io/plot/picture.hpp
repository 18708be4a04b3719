// A field as a labelled picture: a map with a colour bar, or a curve if it has only one side.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/analysis_settings.hpp"
#include "io/plot/canvas.hpp"

namespace dispatch::plot {

/// From dark violet at 0 to pale yellow at 1. Equal steps look equally much lighter.
Colour colour_at(double fraction);

/// Stands for a value that is not finite, or not positive on a logarithmic scale.
constexpr Colour kNoValue{150, 160, 165};

struct Side {
  std::string label;
  Range extent;
  int count = 1;  ///< Of values.
  bool logarithmic = false;
};

struct Picture {
  std::string title, caption;
  std::vector<Side> sides;         ///< Across, and perhaps up.
  std::span<const double> values;  ///< Row by row, from the lower left corner.
  Scale scale;
  std::vector<std::array<Range, 2>> outlines;     ///< Rectangles, by their extent along each side.
  std::vector<std::array<double, 2>> marks = {};  ///< Points on a map.
  bool is_square = false;  ///< Otherwise a map keeps the shape of its extents.
};

Canvas draw(const Picture& picture);

}  // namespace dispatch::plot
