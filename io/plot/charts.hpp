// Labelled bar and line charts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/plot/canvas.hpp"

namespace dispatch::plot {

/// A range of values with round ticks, the first and last of which are its ends.
class Axis {
 public:
  /// From zero to at least `largest`.
  static Axis linear(double largest);
  /// Both bounds must be positive.
  static Axis logarithmic(double least, double largest);
  /// The same, with a tick at every power of two.
  static Axis doubling(double least, double largest);

  const std::vector<double>& ticks() const { return ticks_; }
  bool is_logarithmic() const { return ticks_.front() > 0; }
  /// Where a value lies, if the ends are at these pixels.
  int place(double value, int first, int last) const;

 private:
  Axis() = default;

  std::vector<double> ticks_;
};

struct Bar {
  std::string label;
  double value = 0;
  std::optional<double> mark = {};  ///< Another value, to compare with.
};

/// Horizontal bars of values that are not negative, on a logarithmic axis if they differ widely.
struct BarChart {
  std::string title, caption, unit;
  std::string mark_label = {};
  std::vector<Bar> bars = {};
};

struct Point {
  double x = 0, y = 0;
};

struct Curve {
  std::string label;
  std::vector<Point> points = {};
};

/// Curves of positive values on logarithmic axes.
struct LineChart {
  std::string title, caption, x_label, y_label;
  std::vector<Curve> curves = {};
};

Canvas draw(const BarChart& chart);
Canvas draw(const LineChart& chart);

}  // namespace dispatch::plot
