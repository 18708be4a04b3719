#include "io/plot/charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

namespace dispatch::plot {
namespace {

constexpr Colour kFaintInk{110, 110, 110};
/// These differ in lightness as well as hue.
constexpr std::array<Colour, 8> kPalette{{{25, 90, 170},
                                          {235, 125, 20},
                                          {30, 150, 110},
                                          {175, 30, 50},
                                          {120, 190, 235},
                                          {110, 60, 150},
                                          {200, 190, 60},
                                          {60, 60, 60}}};
constexpr int kMargin = 24;
constexpr int kChartTop = kMargin + 3 * kRow;
constexpr int kPlotWidth = 760;

int width_of(const std::string& text) {
  return Canvas::kLetterWidth * static_cast<int>(text.size());
}

template <class Labelled>
int widest_label(const std::vector<Labelled>& items) {
  int widest = 0;
  for (const Labelled& item : items) widest = std::max(widest, width_of(item.label));
  return widest;
}

/// The least and the largest of some values; 1 and 1 of none.
std::pair<double, double> extremes(const std::vector<double>& values) {
  if (values.empty()) return {1, 1};
  const auto [least, largest] = std::minmax_element(values.begin(), values.end());
  return {*least, *largest};
}

Canvas titled_canvas(int width, int height, const std::string& title, const std::string& caption) {
  Canvas canvas(std::max(width, 2 * kMargin + std::max(width_of(title), width_of(caption))),
                height);
  canvas.text({kMargin, kMargin}, title);
  canvas.text({kMargin, kMargin + kRow}, caption, Align::left, kFaintInk);
  return canvas;
}

void draw_x_axis(Canvas& canvas, const Axis& axis, const std::string& label, int left, int bottom) {
  for (const double tick : axis.ticks()) {
    const int x = axis.place(tick, left, left + kPlotWidth);
    canvas.fill({x, kChartTop}, {x, bottom}, kGrid);
    canvas.text({x, bottom + 2 * kRow / 3}, fmt::format("{:g}", tick), Align::centre);
  }
  canvas.text({left + kPlotWidth / 2, bottom + 5 * kRow / 3}, label, Align::centre);
}

void draw_y_axis(Canvas& canvas, const Axis& axis, const std::string& label, int left, int bottom) {
  for (const double tick : axis.ticks()) {
    const int y = axis.place(tick, bottom, kChartTop);
    canvas.fill({left, y}, {left + kPlotWidth, y}, kGrid);
    canvas.text({left - kMargin / 2, y}, fmt::format("{:g}", tick), Align::right);
  }
  canvas.text({kMargin, kChartTop - kRow}, label);
}

void draw_mark(Canvas& canvas, Pixel centre) {
  canvas.dot(centre, 6, kWhite);
  canvas.dot(centre, 4, kPalette[1]);
}

Axis axis_for(const std::vector<Bar>& bars) {
  constexpr double kWidestLinearRatio = 20;
  std::vector<double> values;
  for (const Bar& bar : bars)
    values.insert(values.end(), {bar.value, bar.mark.value_or(bar.value)});
  const auto [least, largest] = extremes(values);
  // Starting below the least value leaves its bar some length.
  return least > 0 && largest > kWidestLinearRatio * least ? Axis::logarithmic(least / 1.5, largest)
                                                           : Axis::linear(largest);
}

}  // namespace

Axis Axis::linear(double largest) {
  constexpr int kMostSteps = 6;
  const double least_step = (largest > 0 ? largest : 1) / kMostSteps;
  const double step = logarithmic(least_step, least_step).ticks().back();
  Axis axis;
  for (int n = 0; n < 2 || axis.ticks_.back() < largest; ++n) axis.ticks_.push_back(n * step);
  return axis;
}

Axis Axis::logarithmic(double least, double largest) {
  const std::vector<double> digits =
      largest > 300 * least ? std::vector{1.0} : std::vector{1.0, 2.0, 5.0};
  Axis axis;
  for (int decade = static_cast<int>(std::floor(std::log10(least))) - 1;; ++decade) {
    for (const double digit : digits) {
      const double tick = digit * std::pow(10.0, decade);
      if (tick <= least) axis.ticks_.clear();
      axis.ticks_.push_back(tick);
      if (tick >= largest && axis.ticks_.size() > 1) return axis;
    }
  }
}

Axis Axis::doubling(double least, double largest) {
  Axis axis;
  for (int n = 0; n < 2 || axis.ticks_.back() < largest; ++n) {
    axis.ticks_.push_back(std::ldexp(1.0, std::ilogb(least) + n));
  }
  return axis;
}

int Axis::place(double value, int first, int last) const {
  const double fraction =
      is_logarithmic() ? std::log(value / ticks_.front()) / std::log(ticks_.back() / ticks_.front())
                       : value / ticks_.back();
  return first + static_cast<int>(std::lround(fraction * (last - first)));
}

Canvas draw(const BarChart& chart) {
  const int left = 2 * kMargin + widest_label(chart.bars);
  const int right = left + kPlotWidth;
  const int bottom = kChartTop + kRow * static_cast<int>(chart.bars.size());
  Canvas canvas = titled_canvas(right + 6 * kMargin, bottom + 3 * kRow, chart.title, chart.caption);
  const Axis axis = axis_for(chart.bars);
  draw_x_axis(canvas, axis, chart.unit + (axis.is_logarithmic() ? " (logarithmic)" : ""), left,
              bottom);
  int y = kChartTop + kRow / 2;
  for (const Bar& bar : chart.bars) {
    canvas.text({left - kMargin / 2, y}, bar.label, Align::right);
    canvas.fill({left, y - kRow / 3}, {axis.place(bar.value, left, right), y + kRow / 3},
                kPalette[0]);
    canvas.text({right + kMargin, y}, fmt::format("{:.3g}", bar.value));
    if (bar.mark) draw_mark(canvas, {axis.place(*bar.mark, left, right), y});
    y += kRow;
  }
  if (std::ranges::any_of(chart.bars, [](const Bar& bar) { return bar.mark.has_value(); })) {
    draw_mark(canvas, {left, kChartTop - 2 * kRow / 3});
    canvas.text({left + kMargin, kChartTop - 2 * kRow / 3}, chart.mark_label);
  }
  return canvas;
}

Canvas draw(const LineChart& chart) {
  constexpr int kLeft = 5 * kMargin;
  constexpr int kRight = kLeft + kPlotWidth;
  constexpr int kBottom = kChartTop + 520;
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Curve& curve : chart.curves) {
    for (const Point& point : curve.points) {
      xs.push_back(point.x);
      ys.push_back(point.y);
    }
  }
  const Axis across = std::apply(Axis::doubling, extremes(xs));
  const Axis up = std::apply(Axis::logarithmic, extremes(ys));
  Canvas canvas = titled_canvas(kRight + 4 * kMargin + widest_label(chart.curves),
                                kBottom + 3 * kRow, chart.title, chart.caption);
  draw_x_axis(canvas, across, chart.x_label, kLeft, kBottom);
  draw_y_axis(canvas, up, chart.y_label, kLeft, kBottom);
  for (int n = 0; n < std::ssize(chart.curves); ++n) {
    const Colour colour = kPalette[n % kPalette.size()];
    std::optional<Pixel> previous;
    for (const Point& point : chart.curves[n].points) {
      const Pixel pixel{across.place(point.x, kLeft, kRight),
                        up.place(point.y, kBottom, kChartTop)};
      canvas.line(previous.value_or(pixel), pixel, colour);
      canvas.dot(pixel, 4, colour);
      previous = pixel;
    }
    canvas.dot({kRight + 3 * kMargin / 2, kChartTop + n * kRow}, 6, colour);
    canvas.text({kRight + 5 * kMargin / 2, kChartTop + n * kRow}, chart.curves[n].label);
  }
  return canvas;
}

}  // namespace dispatch::plot
