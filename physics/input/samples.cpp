#include "physics/input/samples.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace dispatch::input {
namespace {

/// Along the axis `normal`, if there is one, only the cell `layer` is taken.
std::vector<FormulaPoint> lattice(const Domain& domain, std::int64_t most, int normal = -1,
                                  std::int64_t layer = 0) {
  std::vector<FormulaPoint> points{{.dx = domain.cell_size(0, 0)}};
  for (int along = 0; along < domain.dimensions; ++along) {
    const std::int64_t cells = domain.cells[along];
    const std::int64_t count = along == normal ? 1 : std::min(cells, most);
    std::vector<FormulaPoint> more;
    for (std::int64_t n = 0; n < count; ++n) {
      const std::int64_t cell = along == normal ? layer : n * (cells - 1) / (count - 1);
      for (FormulaPoint point : points) {
        point.position[along] = domain.coordinate({}, along, static_cast<double>(cell) + 0.5);
        more.push_back(point);
      }
    }
    points = std::move(more);
  }
  return points;
}

}  // namespace

std::vector<FormulaPoint> box_samples(const Domain& domain) {
  return lattice(domain, std::array{1025, 49, 17}[domain.dimensions - 1]);
}

std::vector<FormulaPoint> side_samples(const Domain& domain, int axis, int side) {
  return lattice(domain, kSideSamples, axis, side * (domain.cells[axis] + 1) - 1);
}

std::vector<double> time_samples(std::span<const CitedFormula> formulas, double end) {
  const auto varies = [](const CitedFormula& cited) { return cited.formula.uses(Operation::time); };
  std::vector<double> times{0};
  if (std::ranges::none_of(formulas, varies)) return times;
  // Unevenly spaced, so that they cannot all meet a periodic formula in one phase.
  for (int n = 1; n <= 16; ++n) times.push_back(end * std::pow(n / 16.0, 1.5));
  return times;
}

std::string describe_point(const FormulaPoint& at, const Domain& domain) {
  return fmt::format("({:.6g})", fmt::join(std::span(at.position).first(domain.dimensions), ", "));
}

}  // namespace dispatch::input
