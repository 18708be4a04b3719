// `output.images`, `output.histograms`, `output.profiles` and `output.spectra`.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "io/problem/output.hpp"
#include "physics/formula/spelling.hpp"

namespace dispatch::input {
namespace {

constexpr int kMostPixels = 4096, kMostDefaultPixels = 1024;

bool is_label(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  });
}

bool read_switch(const Node* node) {
  return node != nullptr && read_choice(*node, {"false", "true"}) == 1;
}

void refuse_if_given(const Section& entry, std::string_view key, std::string_view where) {
  if (const Node* node = entry.find(key)) {
    refuse(*node, fmt::format("it has no effect {}. Remove it.", where));
  }
}

Formula weighted(const Node& node, Formula value, Formula weight) {
  Formula product = combine(Operation::multiply, std::move(value), std::move(weight));
  if (product.stack_needed() > kFormulaStack) refuse(node, "it is nested too deeply. Simplify it.");
  return product;
}

/// Reads the entries of all four lists.
class EntryReader {
 public:
  EntryReader(const FormulaScope& constants, const Problem& problem)
      : constants_(constants),
        state_(state_scope(constants, problem)),
        problem_(problem),
        domain_(problem.domain) {}

  Analysis image(const Section& entry) const {
    const Node* slice = entry.find("slice");
    const Node* projection = entry.find("projection");
    if ((slice == nullptr) == (projection == nullptr)) {
      refuse(entry.node(),
             "an image needs either `slice` or `projection`, as in {slice: density}.");
    }
    const Node& value = slice != nullptr ? *slice : *projection;
    Image image;
    image.value = read_formula(value, state_);
    image.title = value.text;
    image.grid = window(entry);
    const int axis = viewing_axis(entry);
    for (int other = 0; other < domain_.dimensions; ++other) {
      if (other != axis) image.axes.push_back(other);
    }
    slice != nullptr ? cut(entry, axis, image) : project(entry, axis, image);
    choose_pixels(entry, image);
    const bool integrated = projection != nullptr && !image.weight && axis < domain_.dimensions;
    image.scale = scale(entry, dimension_of(value) * dimension::kLength.to_the(integrated ? 1 : 0));
    image.outlines = read_switch(entry.find("outlines"));
    image.array = read_switch(entry.find("array"));
    std::string name = default_name(entry, value);
    if (axis < domain_.dimensions) name += "_" + kAxisNames[axis];
    return {value.key, name, {}, image};
  }

  Analysis histogram(const Section& entry) const {
    const Node& value = entry.require("value", "density");
    return {"histogram",
            default_name(entry, value),
            {},
            bins(entry, read_formula(value, state_), dimension_of(value))};
  }

  Analysis profile(const Section& entry) const {
    const Node& value = entry.require("value", "density");
    const Double3 origin = centre(entry);
    Histogram shells = bins(entry, distance_from(origin), dimension::kLength);
    if (!shells.scale.range) {
      if (shells.scale.logarithmic) entry.require("range", "[0.01, 0.5]");
      shells.scale.range = {0, farthest_from(origin)};
    } else if (shells.scale.range->least < 0) {
      refuse(*entry.find("range"), "these are radii, so they cannot be negative.");
    }
    const Formula product = weighted(value, read_formula(value, state_), shells.weight);
    return {"profile", default_name(entry, value), {}, RadialProfile{shells, product}};
  }

  Analysis spectrum(const Section& entry) const {
    constexpr std::size_t kMostValues = 9;
    const Node& value = entry.require("value", "[velocity_x, velocity_y, velocity_z]");
    Spectrum spectrum{{}, spectrum_grid(entry)};
    if (value.kind != Node::Kind::list) {
      spectrum.values.push_back(read_formula(value, state_));
    } else if (value.children.empty() || value.children.size() > kMostValues) {
      refuse(value, fmt::format("it must be a formula, or a list of 1 to {}.", kMostValues));
    }
    for (const Node& one : value.children) spectrum.values.push_back(read_formula(one, state_));
    return {"spectrum", default_name(entry, value), {}, spectrum};
  }

 private:
  Dimension dimension_of(const Node& value) const { return read_quantity(value, state_).dimension; }
  double length(int axis) const { return domain_.upper[axis] - domain_.lower[axis]; }

  /// A variable's name, or else the entry's place in its list.
  static std::string default_name(const Section& entry, const Node& value) {
    if (is_label(value.text)) return value.text;
    const std::string& path = entry.node().path;
    return path.substr(path.find('[') + 1, path.find(']') - path.find('[') - 1);
  }

  double coordinate(const Node& node, int axis) const {
    const double position = read_number(node, constants_);
    if (position < domain_.lower[axis] || position > domain_.upper[axis]) {
      refuse(node, fmt::format("that is outside the box, in which {} runs from {} to {}.",
                               kAxisNames[axis], domain_.lower[axis], domain_.upper[axis]));
    }
    return position;
  }

  Double3 point(const Node* node, Double3 fallback) const {
    if (node == nullptr) return fallback;
    const auto entries = read_list(*node, domain_.dimensions, "one for each axis");
    for (int axis = 0; axis < domain_.dimensions; ++axis) {
      fallback[axis] = coordinate(*entries[axis], axis);
    }
    return fallback;
  }

  double in_root_cells(double position, int axis) const {
    return (position - domain_.lower[axis]) / length(axis) *
           static_cast<double>(domain_.cells[axis]);
  }

  Grid window(const Section& entry) const {
    const Double3 lower = point(entry.find("lower"), domain_.lower);
    const Double3 upper = point(entry.find("upper"), domain_.upper);
    Grid grid;
    for (int axis = 0; axis < domain_.dimensions; ++axis) {
      grid.lower[axis] = in_root_cells(lower[axis], axis);
      grid.upper[axis] = in_root_cells(upper[axis], axis);
      // Rounding must be able to tell the pixels apart.
      if (grid.upper[axis] - grid.lower[axis] > 1e-11 * grid.upper[axis]) continue;
      refuse(*entry.find(entry.find("upper") != nullptr ? "upper" : "lower"),
             fmt::format("the image would run from {} to {} in {}. `upper` must be above `lower`.",
                         lower[axis], upper[axis], kAxisNames[axis]));
    }
    return grid;
  }

  int viewing_axis(const Section& entry) const {
    if (domain_.dimensions == 1) refuse_if_given(entry, "axis", "in one dimension");
    const Node* axis = entry.find("axis");
    return axis == nullptr ? 2 : static_cast<int>(read_choice(*axis, {"x", "y", "z"}));
  }

  /// Narrows the grid to the layer of the finest cells that holds the plane.
  void cut(const Section& entry, int axis, Image& image) const {
    refuse_if_given(entry, "weight", "on a slice");
    if (axis >= domain_.dimensions) return refuse_if_given(entry, "at", "without an axis to cut");
    double &lower = image.grid.lower[axis], &upper = image.grid.upper[axis];
    double plane = (lower + upper) / 2;
    if (const Node* at = entry.find("at")) {
      plane = in_root_cells(coordinate(*at, axis), axis);
      if (plane < lower || plane > upper) refuse(*at, "that is not between `lower` and `upper`.");
    }
    image.title += fmt::format(" at {} = {:.6g}", kAxisNames[axis],
                               domain_.lower[axis] + plane * domain_.cell_size(axis, 0));
    const double thickness = std::ldexp(1.0, -problem_.refinement.levels);
    lower = std::min(std::floor(plane / thickness), std::ceil(upper / thickness) - 1) * thickness;
    upper = lower + thickness;
  }

  void project(const Section& entry, int axis, Image& image) const {
    refuse_if_given(entry, "at", "on a projection, whose depth `lower` and `upper` set");
    if (axis >= domain_.dimensions) {
      return refuse_if_given(entry, "weight", "without an axis to project along");
    }
    if (const Node* weight = entry.find("weight")) {
      image.weight = read_formula(*weight, state_);
      image.value = weighted(*weight, image.value, *image.weight);
      image.title += fmt::format(", mean along {} by {}", kAxisNames[axis], weight->text);
    } else {
      image.depth = (image.grid.upper[axis] - image.grid.lower[axis]) * domain_.cell_size(axis, 0);
      image.title += ", integrated along " + kAxisNames[axis];
    }
  }

  /// Square pixels if their number is given, and otherwise the cells of some level.
  void choose_pixels(const Section& entry, Image& image) const {
    const Node* pixels = entry.find("pixels");
    Double3 extents{};
    for (const int axis : image.axes) {
      extents[axis] = image.grid.upper[axis] - image.grid.lower[axis];
      if (pixels != nullptr) extents[axis] *= domain_.cell_size(axis, 0);
    }
    const double longest = std::ranges::max(extents);
    double density = std::ldexp(1.0, problem_.refinement.levels);
    while (longest * density > kMostDefaultPixels) density /= 2;
    if (pixels != nullptr) {
      density = static_cast<double>(read_count(*pixels, constants_, 1, kMostPixels)) / longest;
    }
    for (const int axis : image.axes) {
      image.grid.size[axis] = std::max(1, static_cast<int>(std::lround(extents[axis] * density)));
    }
  }

  Scale scale(const Section& entry, const Dimension& dimension) const {
    const Node* word = entry.find("scale");
    Scale scale{word != nullptr && read_choice(*word, {"linear", "log"}) == 1, {}};
    const Node* range = entry.find("range");
    if (range == nullptr) return scale;
    const auto ends = read_list(*range, 2, "the least value and the largest");
    const double least = read_number(*ends[0], constants_, dimension);
    const double largest = read_number(*ends[1], constants_, dimension);
    if (largest <= least || std::isinf(largest - least)) {
      refuse(*range, "the second value must be above the first, by a finite amount.");
    }
    if (scale.logarithmic && least <= 0) refuse(*range, "a log scale needs values above 0.");
    scale.range = {least, largest};
    return scale;
  }

  Histogram bins(const Section& entry, Formula key, const Dimension& dimension) const {
    Histogram histogram{std::move(key), constant_formula(1), Histogram{}.bins,
                        scale(entry, dimension)};
    if (const Node* weight = entry.find("weight")) histogram.weight = read_formula(*weight, state_);
    histogram.bins =
        static_cast<int>(read_count(entry.get("bins", histogram.bins), constants_, 1, kMostBins));
    return histogram;
  }

  Double3 centre(const Section& entry) const {
    Double3 middle{};
    for (int axis = 0; axis < 3; ++axis) middle[axis] = domain_.lower[axis] + length(axis) / 2;
    return point(entry.find("centre"), middle);
  }

  bool is_periodic(int axis) const { return domain_.boundary[axis][0] == Boundary::periodic; }

  /// Along a periodic axis, from the nearest copy of the centre.
  Formula distance_from(const Double3& centre) const {
    constexpr std::array kCoordinates{Operation::x, Operation::y, Operation::z};
    Formula sum;
    for (int axis = 0; axis < domain_.dimensions; ++axis) {
      const Formula position{{Instruction{kCoordinates[axis]}}};
      Formula gap = combine(Operation::abs,
                            combine(Operation::subtract, position, constant_formula(centre[axis])));
      if (is_periodic(axis)) {
        gap = combine(Operation::min, gap,
                      combine(Operation::subtract, constant_formula(length(axis)), gap));
      }
      sum = combine(Operation::add, sum, combine(Operation::square, gap));
    }
    return combine(Operation::sqrt, sum);
  }

  double farthest_from(const Double3& centre) const {
    Double3 gaps{};
    for (int axis = 0; axis < domain_.dimensions; ++axis) {
      gaps[axis] = is_periodic(axis) ? length(axis) / 2
                                     : std::max(centre[axis] - domain_.lower[axis],
                                                domain_.upper[axis] - centre[axis]);
    }
    return std::hypot(gaps[0], gaps[1], gaps[2]);
  }

  Grid spectrum_grid(const Section& entry) const {
    constexpr double kMostCells = 1 << 30, kMostAlongSide = 1 << 22;
    const Node& node = entry.get("level", 0);
    const auto level =
        static_cast<int>(read_count(node, constants_, 0, problem_.refinement.levels));
    double cells = 1, longest = 0, finest = INFINITY;
    for (int axis = 0; axis < domain_.dimensions; ++axis) {
      cells *= std::ldexp(static_cast<double>(domain_.cells[axis]), level);
      longest = std::max(longest, length(axis));
      finest = std::min(finest, domain_.cell_size(axis, level));
    }
    if (cells > kMostCells || longest / finest > kMostAlongSide) {
      refuse(node,
             fmt::format("that level has {:.0f} cells, and the box is {:.0f} times as long as "
                         "one. A spectrum takes at most 2^30 and 2^22.",
                         cells, longest / finest));
    }
    Grid grid;
    for (int axis = 0; axis < domain_.dimensions; ++axis) {
      grid.upper[axis] = static_cast<double>(domain_.cells[axis]);
      grid.size[axis] = static_cast<int>(domain_.cells[axis] << level);
    }
    return grid;
  }

  const FormulaScope& constants_;
  const FormulaScope state_;
  const Problem& problem_;
  const Domain& domain_;
};

void name_files(const Section& entry, const Problem& problem, Analysis& analysis) {
  constexpr std::size_t kLongestStem = 234;  // Leaves room for a number and the suffixes.
  Node* given = entry.find("name");
  if (given != nullptr) {
    analysis.name = read_text(*given, "a word, such as column");
    if (!is_label(analysis.name)) {
      refuse(*given, "it is a part of file names, so it may hold only letters, digits and _.");
    }
    given->quoted = true;
  }
  const Node& place = given != nullptr ? *given : entry.node();
  if (problem.name.size() + analysis.series().size() > kLongestStem) {
    refuse(place, "the names of its files would be too long. Give it a shorter `name`.");
  }
  if (std::ranges::count(problem.output.analyses, analysis.series(), &Analysis::series) > 0) {
    refuse(place, fmt::format("an earlier {} is called {}. Give this one a `name` of its own.",
                              analysis.kind, analysis.name));
  }
}

}  // namespace

void read_analyses(const Section& output, const FormulaScope& constants, Problem& problem) {
  constexpr std::size_t kMostEntries = 64;
  const EntryReader reader(constants, problem);
  for (const auto& [key, read] :
       {std::pair{"images", &EntryReader::image}, std::pair{"histograms", &EntryReader::histogram},
        std::pair{"profiles", &EntryReader::profile},
        std::pair{"spectra", &EntryReader::spectrum}}) {
    const Node* list = output.find(key);
    if (list == nullptr || same_word(list->text, "none")) continue;
    if (list->children.size() > kMostEntries) {
      refuse(*list, fmt::format("it may have at most {} entries.", kMostEntries));
    }
    for (const Section& entry : output.sections(key)) {
      Analysis analysis = (reader.*read)(entry);
      name_files(entry, problem, analysis);
      const Node* every = entry.find("every");
      analysis.interval = every != nullptr ? read_interval(*every, constants, problem)
                                           : problem.output.snapshot_interval;
      problem.output.analyses.push_back(std::move(analysis));
    }
  }
}

}  // namespace dispatch::input
