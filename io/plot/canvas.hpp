// A picture in memory, with the few shapes that plots need.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

namespace dispatch::plot {

struct Colour {
  std::uint8_t red = 0, green = 0, blue = 0;

  bool operator==(const Colour&) const = default;
};

constexpr Colour kWhite{255, 255, 255};
constexpr Colour kInk{30, 30, 30};

/// Counted from the top left corner.
struct Pixel {
  int x = 0, y = 0;
};

enum class Align { left, centre, right };

constexpr Colour kGrid{222, 222, 222};
constexpr int kRow = 28;  ///< From one line of text to the next.

/// Starts white. Whatever falls outside it is dropped.
class Canvas {
 public:
  static constexpr int kLetterWidth = 12;
  static constexpr int kLetterHeight = 14;  ///< Of a capital.

  Canvas(int width, int height);

  int width() const { return width_; }
  int height() const { return height_; }
  Colour at(Pixel pixel) const { return pixels_[index(pixel)]; }

  void set(Pixel pixel, Colour colour) { pixels_[index(pixel)] = colour; }
  /// The rectangle between two corners, both included.
  void fill(Pixel corner, Pixel opposite, Colour colour);
  /// The square that reaches `radius` pixels from its centre.
  void dot(Pixel centre, int radius, Colour colour);
  void line(Pixel from, Pixel to, Colour colour);
  /// One line of ASCII, with the middle of its capitals at the anchor's height.
  void text(Pixel anchor, std::string_view words, Align align = Align::left, Colour colour = kInk);

  /// The same, centred and turned to read upwards.
  void upright_text(Pixel anchor, std::string_view words);

  /// The content of a PNG file.
  std::string png() const;
  /// Throws io_failure.
  void write_png(const std::filesystem::path& file) const;

 private:
  std::size_t index(Pixel pixel) const {
    return static_cast<std::size_t>(pixel.y) * width_ + pixel.x;
  }

  int width_, height_;
  std::vector<Colour> pixels_;
};

}  // namespace dispatch::plot
