// What a run reduces its fields to while it runs: images, histograms, profiles and spectra.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "io/heading.hpp"
#include "physics/formula/formula.hpp"

namespace dispatch {

/// A box in the domain, cut into equal voxels.
struct Grid {
  Double3 lower{0, 0, 0};  ///< In cells of the root grid, from its lower corner.
  Double3 upper{1, 1, 1};
  Int3 size{1, 1, 1};

  std::size_t count() const { return std::size_t{1} * size[0] * size[1] * size[2]; }
};

struct Range {
  double least = 0, largest = 0;
};

/// How values are spread over colours or bins.
struct Scale {
  bool logarithmic = false;
  std::optional<Range> range;  ///< Without one: that of the values.
  bool diverging = false;      ///< Whether colours lead both ways from white.
};

struct Image {
  std::string title;
  Dimension dimension;            ///< Of the pixels.
  Formula value;                  ///< Times the weight, if there is one.
  std::optional<Formula> weight;  ///< What the value's mean is divided by.
  double depth = 1;               ///< What it is multiplied by.
  Grid grid;                      ///< One voxel thick along all but `axes`.
  std::vector<int> axes;          ///< Across, and up unless the picture is a curve.
  /// Of a slice: the axis that it cuts, and where, in cells of the root grid.
  std::optional<std::pair<int, double>> plane;
  std::optional<Formula> followed;  ///< The grid is moved to where this is largest.
  Scale scale;
  bool outlines = false, array = false;
};

struct Bins {
  Formula key;
  Heading heading;  ///< Of the key.
  int count = 64;
  Scale scale;
};

/// The integral of `weight` over the cells whose key falls in each bin, or whose two keys do.
struct Histogram {
  std::vector<Bins> axes;
  Formula weight;
  Heading weight_heading;
};

struct MeanProfile {
  Bins places;  ///< The key is a distance or a coordinate, and there is a range.
  Formula weight, weighted_value;
};

struct Spectrum {
  std::vector<Formula> values;  ///< Their powers are added.
  Grid grid;
};

struct Analysis {
  std::string kind;  ///< slice, projection, histogram, profile or spectrum.
  std::string name;
  std::optional<double> interval;  ///< Without one: at the start and the end.
  std::variant<Image, Histogram, MeanProfile, Spectrum> what;
  std::vector<Heading> headings;  ///< Of its table, or of what its array file holds.

  std::string series() const { return kind + "_" + name; }
};

constexpr int kMostBins = 1024, kMostBinsOfTwo = 256;

}  // namespace dispatch
