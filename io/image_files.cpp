#include "io/image_files.hpp"

#include <fmt/format.h>

#include <memory>

#include "io/files/file.hpp"
#include "io/files/hdf5.hpp"
#include "io/files/names.hpp"
#include "io/plot/labels.hpp"
#include "io/plot/picture.hpp"

namespace dispatch {
namespace {

/// The coordinates at which the image begins and ends along an axis.
Range extent(const Frame& frame, int axis) {
  const auto at = [&](double root_cells) { return frame.domain.coordinate({}, axis, root_cells); };
  return {at(frame.image.grid.lower[axis]), at(frame.image.grid.upper[axis])};
}

/// An array file whose values are still to come. It is removed unless they do.
class PendingArray {
 public:
  explicit PendingArray(std::filesystem::path path) : path_(std::move(path)) {}
  PendingArray(const PendingArray&) = delete;
  PendingArray& operator=(const PendingArray&) = delete;
  ~PendingArray() { discard_partial(path_); }

  void lay_out(const Frame& frame) {
    hdf5::Shape shape;
    std::string axes;
    std::vector<double> edges;
    for (const int axis : frame.image.axes) {
      shape.insert(shape.begin(), frame.image.grid.size[axis]);
      axes += "xyz"[axis];
      edges.insert(edges.end(), {extent(frame, axis).least, extent(frame, axis).largest});
    }
    hdf5::write_file(partial_path(path_), 0, [&](hid_t file) {
      hdf5::write_attribute(file, "time", frame.clock.time);
      hdf5::write_attribute(file, "step", frame.clock.step);
      hdf5::write_text_attribute(file, "axes", axes);
      hdf5::write_attribute(file, "extent", H5T_NATIVE_DOUBLE, {edges.size()}, edges.data());
      offset_ = hdf5::reserve_dataset(file, "values", H5T_NATIVE_DOUBLE, shape);
    });
  }

  void complete(std::span<const double> values) const {
    const File file(partial_path(path_), File::Mode::write);
    file.write(offset_, std::as_bytes(values));
    file.sync();
    publish(path_);
  }

 private:
  std::filesystem::path path_;
  std::uint64_t offset_ = 0;
};

/// Converts the frame's pixels, which the picture borrows.
plot::Picture picture_of(Frame& frame) {
  const Image& image = frame.image;
  const Range across = extent(frame, image.axes[0]);
  const Conversion of_length =
      plot::shown_in(frame.units, dimension::kLength, across.largest - across.least);
  const Conversion of_value = plot::shown_in(frame.units, image.dimension);
  for (double& pixel : frame.pixels) pixel *= of_value.factor;
  plot::Picture picture{of_value.label(image.title),
                        plot::stated("t", frame.clock.time, frame.of_time),
                        {},
                        frame.pixels,
                        image.scale,
                        {}};
  if (image.scale.range) picture.scale.range = plot::converted(*image.scale.range, of_value);
  if (image.plane) {
    const auto [axis, place] = *image.plane;
    picture.caption += ", " + plot::stated(std::string(1, "xyz"[axis]),
                                           frame.domain.coordinate({}, axis, place), of_length);
  }
  for (const int axis : image.axes) {
    picture.sides.push_back({of_length.label(std::string(1, "xyz"[axis])),
                             plot::converted(extent(frame, axis), of_length),
                             image.grid.size[axis]});
  }
  for (const PatchKey& key : frame.outlined) {
    std::array<Range, 2>& outline = picture.outlines.emplace_back();
    for (std::size_t n = 0; n < image.axes.size(); ++n) {
      outline[n] =
          plot::converted({frame.domain.coordinate(key, image.axes[n], 0),
                           frame.domain.coordinate(key, image.axes[n], frame.domain.patch)},
                          of_length);
    }
  }
  for (const Double3& place : frame.marked) {
    picture.marks.push_back({of_length.factor * place[image.axes.front()],
                             of_length.factor * place[image.axes.back()]});
  }
  return picture;
}

}  // namespace

std::function<void()> begin_image_files(Frame frame, const std::string& stem) {
  std::shared_ptr<PendingArray> array;
  if (frame.image.array) {
    array = std::make_shared<PendingArray>(stem + std::string(kArraySuffix));
    array->lay_out(frame);
  }
  return [frame = std::move(frame), array, stem]() mutable {
    if (array) array->complete(frame.pixels);
    plot::draw(picture_of(frame)).write_png(stem + std::string(kPictureSuffix));
  };
}

}  // namespace dispatch
