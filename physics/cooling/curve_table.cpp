#include "physics/cooling/curve_table.hpp"

#include <numeric>

#include "physics/cooling/cooling_curve.hpp"

namespace dispatch {

std::vector<double> cooling_table(std::span<const double> losses) {
  std::vector<double> table(losses.begin(), losses.end());
  for (int n = 0; n + 1 < CoolingCurve::kNodes; ++n) {
    const double rise = losses[n + 1] - losses[n];
    const double per_loss = rise == 0 ? 1 / losses[n] : std::log1p(rise / losses[n]) / rise;
    table.push_back((CoolingCurve::node(n + 1) - CoolingCurve::node(n)) * per_loss);
  }
  // Each longer stretch is the sum of some in the list before it.
  for (int first = CoolingCurve::kNodes; std::ssize(table) < CoolingCurve::kTableSize;
       first += CoolingCurve::kStretchRatio) {
    table.push_back(
        std::accumulate(&table[first], &table[first] + CoolingCurve::kStretchRatio, 0.0));
  }
  return table;
}

}  // namespace dispatch
