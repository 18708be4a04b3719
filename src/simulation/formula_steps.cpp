#include "src/simulation/formula_steps.hpp"

#include <algorithm>
#include <cmath>

#include "physics/input/samples.hpp"

namespace dispatch {
namespace {

constexpr std::size_t kIntervals = 4096;

/// The integral over time of a typical rise or fall, measured from the mean.
double impulse_of_a_swing(std::span<const double> times, std::span<const double> values) {
  const auto integral = [&](const auto& of) {
    double sum = 0;
    for (std::size_t n = 1; n < times.size(); ++n) sum += of(values[n]) * (times[n] - times[n - 1]);
    return sum;
  };
  const double mean = integral([](double value) { return value; }) / times.back();
  double variation = 0;
  for (std::size_t n = 1; n < values.size(); ++n) variation += std::abs(values[n] - values[n - 1]);
  const auto [least, most] = std::ranges::minmax(values);
  return integral([&](double value) { return std::abs(value - mean); }) * (most - least) /
         variation;
}

}  // namespace

double FormulaSteps::Probe::at(double time) const {
  FormulaPoint then = point;
  then.time = time;
  const double value = where(then) != 0 ? formula(then) : 0;
  return std::isfinite(value) ? value : 0;
}

FormulaSteps::FormulaSteps(const Problem& problem) {
  for (std::size_t n = 0; n <= kIntervals; ++n) {
    times_.push_back(problem.end_time * std::pow(static_cast<double>(n) / kIntervals, 3));
  }
  for (const CitedFormula& source : problem.source_formulas) {
    if (!source.formula.uses(Operation::time)) continue;
    follow(source.formula, constant_formula(1), input::box_samples(problem.domain));
  }
  for (int side = 0; side < 6; ++side) {
    const std::vector<CitedFormula>& inflow = problem.inflow_formulas[side];
    for (const CitedFormula& cited : inflow) {
      if (!cited.formula.uses(Operation::time)) continue;
      follow(cited.formula, inflow[0].formula,
             input::side_samples(problem.domain, side / 2, side % 2));
    }
  }
}

void FormulaSteps::follow(const Formula& formula, const Formula& where,
                          std::span<const FormulaPoint> points) {
  Probe probe{formula, where, {}, {}};
  FormulaPoint best;
  double widest = 0;
  // Many points share the times among them, so that some point sees even a short pulse.
  const std::size_t stride = 1 + points.size() / 64;
  for (std::size_t number = 0; number < points.size(); ++number) {
    probe.point = points[number];
    probe.point.state.fill(1);
    const double first = probe.at(0);
    for (std::size_t n = number % stride; n <= kIntervals; n += stride) {
      const double change = std::abs(probe.at(times_[n]) - first);
      if (change <= widest) continue;
      widest = change;
      best = probe.point;
    }
  }
  probe.point = best;
  const bool has_noise = formula.uses(Operation::noise);
  for (const double time : times_) {
    probe.values.push_back(probe.at(time));
    if (!has_noise) continue;
    const double jitter = probe.at(time * (1 + 1e-12)) - probe.values.back();
    if (std::abs(jitter) > 1e-6 * widest) return;  // No step is short enough for noise(t).
  }
  constexpr double kRoundingOfFormulas = 1e-12;
  if (!(widest > kRoundingOfFormulas * std::abs(probe.values[0]))) return;
  constexpr double kShareOfASwing = 1e-3;  // A sine wave then takes about 110 steps a period.
  probe.tolerance = kShareOfASwing * impulse_of_a_swing(times_, probe.values);
  if (probe.tolerance > 0) probes_.push_back(std::move(probe));
}

double FormulaSteps::longest_step(double time) const {
  double longest = std::numeric_limits<double>::infinity();
  for (const Probe& probe : probes_) longest = std::min(longest, longest_step(probe, time));
  return longest;
}

double FormulaSteps::longest_step(const Probe& probe, double time) const {
  const double start = probe.at(time);
  const auto fits = [&](double end, double value) {
    return std::abs(value - start) * (end - time) <= probe.tolerance;
  };
  auto n = static_cast<std::size_t>(std::ranges::upper_bound(times_, time) - times_.begin());
  double good = time;
  while (n <= kIntervals && fits(times_[n], probe.values[n])) good = times_[n++];
  if (n > kIntervals) return std::numeric_limits<double>::infinity();

  double bad = times_[n];
  const double least = 1e-9 * bad;  // So that the clock always moves.
  while (bad - good > std::max((bad - time) / 16, least)) {
    const double middle = (good + bad) / 2;
    (fits(middle, probe.at(middle)) ? good : bad) = middle;
  }
  return std::max(good - time, least);
}

}  // namespace dispatch
