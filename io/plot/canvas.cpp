#include "io/plot/canvas.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>

#include "io/files/file.hpp"
#include "io/plot/font.hpp"
#include "patches/platform/error.hpp"

namespace dispatch::plot {

Canvas::Canvas(int width, int height)
    : width_(width), height_(height), pixels_(static_cast<std::size_t>(width) * height, kWhite) {}

void Canvas::fill(Pixel corner, Pixel opposite, Colour colour) {
  const auto [left, right] = std::minmax(corner.x, opposite.x);
  const auto [top, bottom] = std::minmax(corner.y, opposite.y);
  for (int y = std::max(top, 0); y <= std::min(bottom, height_ - 1); ++y) {
    for (int x = std::max(left, 0); x <= std::min(right, width_ - 1); ++x) {
      pixels_[index({x, y})] = colour;
    }
  }
}

void Canvas::dot(Pixel centre, int radius, Colour colour) {
  fill({centre.x - radius, centre.y - radius}, {centre.x + radius, centre.y + radius}, colour);
}

void Canvas::line(Pixel from, Pixel to, Colour colour) {
  const int steps = std::max({std::abs(to.x - from.x), std::abs(to.y - from.y), 1});
  for (int step = 0; step <= steps; ++step) {
    const auto between = [&](int a, int b) {
      return static_cast<int>(std::lround(std::lerp(a, b, 1.0 * step / steps)));
    };
    dot({between(from.x, to.x), between(from.y, to.y)}, 1, colour);
  }
}

void Canvas::text(Pixel anchor, std::string_view words, Align align, Colour colour) {
  constexpr int kScale = kLetterWidth / font::kColumns;
  const int length = kLetterWidth * static_cast<int>(words.size());
  int left = anchor.x - (align == Align::left ? 0 : align == Align::centre ? length / 2 : length);
  for (const char letter : words) {
    for (int row = 0; row < font::kRows; ++row) {
      for (int column = 0; column < font::kColumns; ++column) {
        if (!font::is_inked(letter, column, row)) continue;
        const Pixel corner{left + kScale * column, anchor.y - kLetterHeight / 2 + kScale * row};
        fill(corner, {corner.x + kScale - 1, corner.y + kScale - 1}, colour);
      }
    }
    left += kLetterWidth;
  }
}

void Canvas::upright_text(Pixel anchor, std::string_view words) {
  Canvas level(kLetterWidth * static_cast<int>(words.size()), kRow);
  level.text({0, kRow / 2}, words);
  for (int y = 0; y < level.height(); ++y) {
    for (int x = 0; x < level.width(); ++x) {
      const Pixel turned{anchor.x + y - kRow / 2, anchor.y + level.width() / 2 - x};
      if (level.at({x, y}) != kWhite) fill(turned, turned, kInk);
    }
  }
}

std::string Canvas::png() const {
  static_assert(sizeof(Colour) == 3, "libpng reads the pixels as they lie");
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width_;
  image.height = height_;
  image.format = PNG_FORMAT_RGB;
  image.flags = PNG_IMAGE_FLAG_FAST;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels_.data(), 0, nullptr) == 0) {
    throw Error(Status::io_failure, std::string("cannot encode a picture: ") + image.message);
  }
  bytes.resize(size);
  return bytes;
}

void Canvas::write_png(const std::filesystem::path& file) const { replace_text(file, png()); }

}  // namespace dispatch::plot
