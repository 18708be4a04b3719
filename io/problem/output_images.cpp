// `output.images`.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/problem/analysis_entry.hpp"

namespace dispatch::input {
namespace {

constexpr int kMostPixels = 4096, kMostDefaultPixels = 1024;

void refuse_if_given(const Section& entry, std::string_view key, std::string_view where) {
  if (const Node* node = entry.find(key)) {
    refuse(*node, fmt::format("it has no effect {}. Remove it.", where));
  }
}

class ImageReader : EntryReader {
 public:
  explicit ImageReader(const EntryReader& reader) : EntryReader(reader) {}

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
    if (const Node* followed = entry.find("follow"))
      image.followed = read_formula(*followed, state_);
    const int axis = viewing_axis(entry);
    for (int other = 0; other < domain_.dimensions; ++other) {
      if (other != axis) image.axes.push_back(other);
    }
    slice != nullptr ? cut(entry, axis, image) : project(entry, axis, image);
    choose_pixels(entry, image);
    const bool integrated = projection != nullptr && !image.weight && axis < domain_.dimensions;
    image.dimension =
        state_.with_units(dimension_of(value) * dimension::kLength.to_the(integrated ? 1 : 0));
    image.scale = scale(entry, image.dimension);
    image.scale.diverging = read_choice(given_or_default(entry.node(), "colours")) == 1;
    image.outlines = read_switch(given_or_default(entry.node(), "outlines"));
    image.array = read_switch(given_or_default(entry.node(), "array"));
    std::string name = default_name(entry, value);
    if (axis < domain_.dimensions) name += "_" + kAxisNames[axis];
    return {
        value.key,
        name,
        {},
        image,
        {{"time", dimension::kTime}, {"extent", dimension::kLength}, {"values", image.dimension}}};
  }

 private:
  double in_root_cells(double position, int axis) const {
    return (position - domain_.lower[axis]) / length(axis) *
           static_cast<double>(domain_.cells[axis]);
  }

  /// That of an image that follows something begins in the lower corner of the box.
  Grid window(const Section& entry) const {
    const Double3 lower = point(entry.find("lower"), domain_.lower);
    Double3 upper = point(entry.find("upper"), domain_.upper);
    const Node* width = entry.find("width");
    if (entry.find("follow") == nullptr) {
      refuse_if_given(entry, "width", "without `follow`");
    } else {
      for (const char* key : {"lower", "upper", "at"})
        refuse_if_given(entry, key, "with `follow`, where `width` sets the size");
    }
    for (int axis = 0; axis < domain_.dimensions && width != nullptr; ++axis) {
      const double size = read_positive(*width, constants_);
      if (size < 1e-10 * length(axis)) refuse(*width, "rounding could not tell the pixels apart.");
      upper[axis] = std::min(upper[axis], lower[axis] + size);
    }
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
    return static_cast<int>(read_choice(given_or_default(entry.node(), "axis")));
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
    image.plane = {axis, plane};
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
};

}  // namespace

ProblemKeys image_keys() {
  const std::string list = "output.images", each = list + "[].";
  const Form corner = list_of(Type::number, 1, 3);
  ProblemKeys keys = series_keys(list, "Pictures, each with either `slice` or `projection`.");
  append(keys, {
                   Key(each + "slice", Type::formula, "A formula of the state, shown in a plane.")
                       .in_any_units(),
                   Key(each + "projection", Type::formula,
                       "A formula of the state, integrated along the axis.")
                       .in_any_units(),
                   Key(each + "weight", Type::formula,
                       "Makes a projection the mean along the axis, with this weight.")
                       .in_any_units(),
                   Key(each + "axis", Type::word, "The axis to look along.")
                       .one_of({"x", "y", "z"})
                       .by_default("z"),
                   Key(each + "at", Type::number, "Where a slice cuts the axis.")
                       .in(dimension::kLength)
                       .by_default_derived("the middle"),
                   Key(each + "lower", corner, "The lower corner of the part to show.")
                       .in(dimension::kLength)
                       .by_default_derived("mesh.lower"),
                   Key(each + "upper", corner, "The upper corner of the part to show.")
                       .in(dimension::kLength)
                       .by_default_derived("mesh.upper"),
                   Key(each + "follow", Type::formula,
                       "Centres each frame on the cell where this formula of the state is largest.")
                       .in_any_units(),
                   Key(each + "width", Type::number, "With `follow`, the side of the cube to show.")
                       .in(dimension::kLength)
                       .by_default_derived("all of the box"),
                   Key(each + "pixels", Type::count, "Square pixels along the longer side.")
                       .by_default_derived("the finest cells, halved until at most 1024"),
               });
  append(keys, scale_keys(list, "The values at the ends of the colour bar.", "that of each frame"));
  append(keys,
         {
             Key(each + "colours", Type::word,
                 "Diverging ones lead from white at 0 to blue and to red.")
                 .one_of({"sequential", "diverging"})
                 .by_default("sequential"),
             Key(each + "outlines", Type::boolean, "Draws the edges of the patches in view.")
                 .by_default("false"),
             Key(each + "array", Type::boolean, "Also writes the pixels' values to an HDF5 file.")
                 .by_default("false"),
         });
  return keys;
}

Analysis read_image(const EntryReader& reader, const Section& entry) {
  return ImageReader(reader).image(entry);
}

}  // namespace dispatch::input
