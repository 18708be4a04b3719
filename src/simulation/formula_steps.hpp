// A step takes each formula of t at one time only. Where cold gas allows long steps, that would
// blur a pulse or a swing, by as much as the times of the outputs happen to let it.
#pragma once

#include <span>
#include <vector>

#include "io/problem.hpp"

namespace dispatch {

/// Follows each formula of gravity, cooling and inflows at the place where it varies the most.
class FormulaSteps {
 public:
  explicit FormulaSteps(const Problem& problem);

  /// From `time` on. The same on every rank.
  double longest_step(double time) const;

 private:
  struct Probe {
    Formula formula, where;
    FormulaPoint point;
    std::vector<double> values;  ///< At `times_`.
    double tolerance = 0;        ///< For the formula's change in a step, times the step.

    /// 0 outside `where`, and if it is not finite, which the step itself reports.
    double at(double time) const;
  };

  void follow(const Formula& formula, const Formula& where, std::span<const FormulaPoint> points);
  double longest_step(const Probe& probe, double time) const;

  std::vector<double> times_;  ///< Of the whole run, and closer together near its start.
  std::vector<Probe> probes_;
};

}  // namespace dispatch
