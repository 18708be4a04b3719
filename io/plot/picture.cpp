#include "io/plot/picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace dispatch::plot {
namespace {

constexpr Colour kOutline{100, 180, 215}, kCurve{25, 90, 170}, kMark{0, 255, 255};
constexpr int kGap = 12, kTickLength = 5, kBarWidth = 20;
constexpr int kTop = 3 * kRow;

/// From the lightness, chroma and hue of Ottosson's Oklab to sRGB.
Colour from_oklab(double lightness, double chroma, double degrees) {
  const double a = chroma * std::cos(degrees * std::numbers::pi / 180);
  const double b = chroma * std::sin(degrees * std::numbers::pi / 180);
  const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  const auto encoded = [](double light) {
    const double level =
        light < 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
    return static_cast<std::uint8_t>(std::lround(255 * std::clamp(level, 0.0, 1.0)));
  };
  return {encoded(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
          encoded(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
          encoded(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}

/// From blue through white to red, equally dark at both ends.
Colour diverging_colour_at(double fraction) {
  const double away = std::abs(2 * fraction - 1);
  return from_oklab(std::lerp(0.98, 0.42, away), 0.16 * std::min(1.0, 1.3 * away),
                    fraction < 0.5 ? 258 : 26);
}

struct Tick {
  double fraction;
  std::string label;
};

/// Maps a range of values to [0, 1], and finds round values within it.
class Ruler {
 public:
  Ruler(const Range& range, bool logarithmic)
      : range_(range),
        logarithmic_(logarithmic),
        start_(stretched(range.least)),
        length_(stretched(range.largest) - start_) {}

  bool can_show(double value) const { return std::isfinite(value) && (!logarithmic_ || value > 0); }
  double fraction(double value) const {
    const double part = (stretched(value) - start_) / length_;
    return part > 0 ? std::min(part, 1.0) : 0;
  }

  /// At most `most` of them, and at least one.
  std::vector<Tick> ticks(int most) const {
    const bool by_decades = logarithmic_ && length_ >= 2;
    if (logarithmic_ && !by_decades && length_ >= 0.7 && most >= 7) return ones_twos_and_fives();
    const double least = by_decades ? start_ : range_.least;
    const double largest = by_decades ? start_ + length_ : range_.largest;
    const double step = round_step(std::max((largest - least) / most, by_decades ? 1.0 : 0.0));
    const double size = std::max(std::abs(least), std::abs(largest));
    const double digits = std::floor(std::log10(size)) - std::floor(std::log10(step)) + 1;
    std::vector<Tick> ticks;
    for (int n = 0; n <= most; ++n) {
      const double place = (std::ceil(least / step - 1e-6) + n) * step;
      if (!(place <= largest + 1e-6 * step)) break;
      const double value = by_decades ? std::pow(10, place) : place;
      const int precision = digits > 4 ? static_cast<int>(std::min(digits, 17.0)) : 4;
      ticks.push_back({fraction(value), fmt::format("{:.{}g}", value, precision)});
    }
    if (ticks.empty()) ticks.push_back({0, fmt::format("{:.6g}", range_.least)});
    return ticks;
  }

 private:
  double stretched(double value) const { return logarithmic_ ? std::log10(value) : value; }

  std::vector<Tick> ones_twos_and_fives() const {
    std::vector<Tick> ticks;
    for (int decade = 0; decade < 3; ++decade) {
      for (const double digit : {1, 2, 5}) {
        const double value = digit * std::pow(10, std::floor(start_) + decade);
        const double place = stretched(value) - start_;
        if (place < -1e-6 || place > length_ + 1e-6) continue;
        ticks.push_back({fraction(value), fmt::format("{:.4g}", value)});
      }
    }
    return ticks;
  }

  static double round_step(double least) {
    const double decade = std::pow(10, std::floor(std::log10(least)));
    for (const double digit : {1, 2, 5}) {
      if (digit * decade >= least) return digit * decade;
    }
    return 10 * decade;
  }

  Range range_;
  bool logarithmic_;
  double start_, length_;
};

Ruler ruler_for_values(const Picture& picture) {
  const bool logarithmic = picture.scale.logarithmic;
  if (picture.scale.range) return {*picture.scale.range, logarithmic};
  const Ruler any({1, 2}, logarithmic);
  Range range{INFINITY, -INFINITY};
  for (const double value : picture.values) {
    if (any.can_show(value)) range = {std::min(range.least, value), std::max(range.largest, value)};
  }
  if (range.least > range.largest) return any;
  if (picture.scale.diverging) {
    const double most = std::max(range.largest, logarithmic ? 1 / range.least : -range.least);
    range = {logarithmic ? 1 / most : -most, most};
  }
  // A field that is uniform but for rounding must look so.
  const double size = std::abs(range.least);
  if (range.largest - range.least <= 1e-13 * size) {
    const double margin = size > 0 ? size / 10 : 1;
    range = {range.least - margin, range.least + margin};
  }
  if (picture.sides.size() == 1) {  // Or the frame would hide the curve's extremes.
    const double factor = logarithmic ? std::pow(range.largest / range.least, 0.04) : 1;
    const double margin = logarithmic ? 0 : 0.04 * (range.largest - range.least);
    range = {range.least / factor - margin, range.largest * factor + margin};
  }
  return {range, logarithmic};
}

int text_width(const std::string& text) {
  return Canvas::kLetterWidth * static_cast<int>(text.size());
}

int widest_label(const std::vector<Tick>& ticks) {
  int widest = 0;
  for (const Tick& tick : ticks) widest = std::max(widest, text_width(tick.label));
  return widest;
}

/// A map keeps the shape of its box, and each value gets a whole number of pixels along the longer
/// side.
Pixel plot_size(const Picture& picture) {
  constexpr int kLeastLong = 512, kLeastShort = 64;
  const std::vector<Side>& sides = picture.sides;
  if (sides.size() == 1) return {std::max(sides[0].count, 768), 448};
  const auto length = [&](int n) {
    return picture.is_square ? 1 : sides[n].extent.largest - sides[n].extent.least;
  };
  const int longer = length(0) >= length(1) ? 0 : 1, count = sides[longer].count;
  const auto pixels = [&](int n) {
    const int along_longer = (kLeastLong + count - 1) / count * count;
    return std::max({static_cast<int>(std::lround(along_longer * (length(n) / length(longer)))),
                     sides[n].count, kLeastShort});
  };
  return {pixels(0), pixels(1)};
}

class Painter {
 public:
  explicit Painter(const Picture& picture)
      : picture_(picture),
        is_map_(picture.sides.size() == 2),
        size_(plot_size(picture)),
        values_(ruler_for_values(picture)),
        across_(picture.sides[0].extent, picture.sides[0].logarithmic),
        up_(is_map_ ? Ruler(picture.sides[1].extent, picture.sides[1].logarithmic) : values_),
        bar_height_(std::max(size_.y, 8 * kRow)),
        bar_ticks_(values_.ticks(8)),
        up_ticks_(up_.ticks(std::clamp(size_.y / kRow, 1, 8))),
        // Labels seldom outgrow this, so the frames of a film have one size.
        left_(3 * kGap + std::max(widest_label(up_ticks_) + (is_map_ ? kGap : 0),
                                  (is_map_ ? 6 : 8) * Canvas::kLetterWidth)),
        title_(picture.title.size() > 80 ? picture.title.substr(0, 77) + "..." : picture.title),
        canvas_(canvas_width(), kTop + bar_height_ + 2 * kRow + bar_height_ % 2) {}

  Canvas paint() && {
    canvas_.text({left_, kRow}, title_);
    canvas_.text({left_, 2 * kRow}, picture_.caption);
    if (is_map_) paint_map();
    for (const std::array<Range, 2>& outline : picture_.outlines) paint_outline(outline);
    for (const auto& [across, up] : picture_.marks) paint_mark(across, up);
    is_map_ ? paint_colour_bar() : paint_curve();
    paint_axes();
    return std::move(canvas_);
  }

 private:
  /// Even, as video encoders want it.
  int canvas_width() const {
    const int labels = std::max(widest_label(bar_ticks_), 9 * Canvas::kLetterWidth);
    const int beside = is_map_ ? 4 * kGap + kBarWidth + labels : 4 * kGap;
    const int text = std::max(text_width(title_), text_width(picture_.caption)) + kGap;
    return (left_ + std::max(size_.x + beside, text) + 1) / 2 * 2;
  }

  /// White stays at 0, or on a log scale at 1, if the range holds that.
  Colour colour(double fraction) const {
    if (!picture_.scale.diverging) return colour_at(fraction);
    double white = values_.fraction(picture_.scale.logarithmic ? 1 : 0);
    if (white == 0 || white == 1) white = 0.5;
    return diverging_colour_at(0.5 + 0.5 * (fraction - white) / std::max(white, 1 - white));
  }

  int x_at(double fraction) const {
    return left_ + std::min(static_cast<int>(fraction * size_.x + 1e-6), size_.x - 1);
  }
  static int y_at(double fraction, int height) {
    return kTop + height - 1 - std::min(static_cast<int>(fraction * height + 1e-6), height - 1);
  }

  void paint_frame(Pixel corner, Pixel opposite, Colour colour) {
    for (const Pixel end : {corner, opposite}) {
      canvas_.fill({corner.x, end.y}, {opposite.x, end.y}, colour);
      canvas_.fill({end.x, corner.y}, {end.x, opposite.y}, colour);
    }
  }

  void paint_map() {
    std::array<Colour, 256> palette;
    for (int n = 0; n < 256; ++n) palette[n] = colour(n / 255.0);
    const int columns = picture_.sides[0].count, rows = picture_.sides[1].count;
    for (int y = 0; y < size_.y; ++y) {
      const int row = (2 * y + 1) * rows / (2 * size_.y);
      for (int x = 0; x < size_.x; ++x) {
        const double value = picture_.values[row * columns + (2 * x + 1) * columns / (2 * size_.x)];
        canvas_.set({left_ + x, kTop + size_.y - 1 - y},
                    values_.can_show(value) ? palette[std::lround(255 * values_.fraction(value))]
                                            : kNoValue);
      }
    }
  }

  void paint_outline(const std::array<Range, 2>& outline) {
    const Range heights =
        is_map_ ? Range{up_.fraction(outline[1].least), up_.fraction(outline[1].largest)}
                : Range{0, 1};
    paint_frame({x_at(across_.fraction(outline[0].least)), y_at(heights.least, size_.y)},
                {x_at(across_.fraction(outline[0].largest)), y_at(heights.largest, size_.y)},
                kOutline);
  }

  void paint_mark(double across, double up) {
    const Pixel centre{x_at(across_.fraction(across)), y_at(up_.fraction(up), size_.y)};
    canvas_.dot(centre, 3, kInk);
    canvas_.dot(centre, 2, kMark);
  }

  void paint_colour_bar() {
    const int left = left_ + size_.x + 2 * kGap, right = left + kBarWidth;
    for (int y = 0; y < bar_height_; ++y) {
      canvas_.fill({left, kTop + y}, {right, kTop + y}, colour(1 - y / (bar_height_ - 1.0)));
    }
    paint_frame({left - 1, kTop - 1}, {right + 1, kTop + bar_height_}, kInk);
    for (const Tick& tick : bar_ticks_) {
      const int y = y_at(tick.fraction, bar_height_);
      canvas_.fill({right + 1, y}, {right + 1 + kTickLength, y}, kInk);
      canvas_.text({right + kGap, y}, tick.label);
    }
    if (picture_.scale.logarithmic) canvas_.text({left, kTop + bar_height_ + 3 * kRow / 2}, "log");
  }

  void paint_curve() {
    for (const Tick& tick : up_ticks_) {
      const int y = y_at(tick.fraction, size_.y);
      canvas_.fill({left_, y}, {left_ + size_.x - 1, y}, kGrid);
    }
    std::optional<Pixel> previous;
    for (std::size_t n = 0; n < picture_.values.size(); ++n) {
      const double value = picture_.values[n];
      const Pixel pixel{x_at((n + 0.5) / picture_.values.size()),
                        y_at(up_.fraction(value), size_.y)};
      if (up_.can_show(value)) canvas_.line(previous.value_or(pixel), pixel, kCurve);
      previous = up_.can_show(value) ? std::optional(pixel) : std::nullopt;
    }
  }

  void paint_axes() {
    const int bottom = kTop + size_.y;
    paint_frame({left_ - 1, kTop - 1}, {left_ + size_.x, bottom}, kInk);
    const int room = widest_label(across_.ticks(8)) + 2 * kGap;
    for (const Tick& tick : across_.ticks(std::clamp(size_.x / room, 1, 8))) {
      const int x = x_at(tick.fraction);
      canvas_.fill({x, bottom}, {x, bottom + kTickLength}, kInk);
      canvas_.text({x, bottom + 2 * kRow / 3}, tick.label, Align::centre);
    }
    canvas_.text({left_ + size_.x / 2, bottom + 3 * kRow / 2}, picture_.sides[0].label,
                 Align::centre);
    for (const Tick& tick : up_ticks_) {
      const int y = y_at(tick.fraction, size_.y);
      canvas_.fill({left_ - 1 - kTickLength, y}, {left_ - 1, y}, kInk);
      canvas_.text({left_ - kGap, y}, tick.label, Align::right);
    }
    if (is_map_) canvas_.upright_text({kGap + 2, kTop + size_.y / 2}, picture_.sides[1].label);
  }

  const Picture& picture_;
  bool is_map_;
  Pixel size_;  ///< Of the map, or of the frame around the curve.
  Ruler values_, across_, up_;
  int bar_height_;
  std::vector<Tick> bar_ticks_, up_ticks_;
  int left_;
  std::string title_;
  Canvas canvas_;
};

}  // namespace

// The chroma falls towards both ends, where sRGB has no strong colours.
Colour colour_at(double fraction) {
  const double chroma = 0.075 + 0.1 * std::sin(std::numbers::pi * fraction);
  return from_oklab(std::lerp(0.18, 0.96, fraction), chroma, std::lerp(280, 470, fraction));
}

Canvas draw(const Picture& picture) { return Painter(picture).paint(); }

}  // namespace dispatch::plot
