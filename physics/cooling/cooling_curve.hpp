// Cooling and heating of one parcel of gas at constant density, solved exactly.
//
// The curve is linear between nodes that lie 64 to an octave, where it misses a power law T^a by
// at most 3e-5 |a (a - 1)|. Within an interval the temperature is then an exponential in time, with
// heating too, so any step is stable and none passes an equilibrium.
#pragma once

#include <cmath>
#include <cstring>
#include <limits>

#include "physics/numerics/real.hpp"

namespace dispatch {

/// Temperatures are in units of the floor.
class CoolingCurve {
 public:
  static constexpr int kNodes = 40 * 64 + 1;

  /// The table holds the loss at each node, of which the last holds beyond it. Then come the times
  /// in which gas of weight 1 cools through each stretch of 1, of 8 and of 64 intervals.
  static constexpr int kStretchRatio = 8;
  static constexpr int kTableSize = kNodes + (kNodes - 1) / 64 * (64 + 8 + 1);

  /// Borrows the table. `loss` needs only its first part.
  HOST_DEVICE explicit CoolingCurve(const double* table) : losses_(table) {}

  /// The nodes are the doubles with a mantissa of six bits, so finding one takes no logarithm.
  HOST_DEVICE static double node(int number) {
    const std::uint64_t bits = (kFirstNode + number) << kDroppedBits;
    double temperature = 0;
    std::memcpy(&temperature, &bits, sizeof bits);
    return temperature;
  }

  /// At the node below a temperature.
  double loss(double temperature) const {
    return temperature >= 1 ? losses_[interval_of(temperature)] : 0;
  }

  /// Solves dT/dt = heating - weight * loss(T), with no loss below 1. NaN gives NaN.
  HOST_DEVICE double evolve(double temperature, double heating, double weight, double time) const {
    if (temperature < 1) {
      const double heated = temperature + (heating < 0 ? 0 : heating) * time;
      if (!(heated > 1)) return heated;
      time -= (1 - temperature) / heating;
      temperature = 1;
    }
    for (int n = interval_of(temperature), direction = 0; n >= 0 && time > 0; n += direction) {
      const bool last = n == kNodes - 1;
      const double lower = node(n);
      const double upper = last ? std::numeric_limits<double>::infinity() : node(n + 1);
      const double slope =
          last ? 0 : weight * (losses_[n] - losses_[n + 1]) * reciprocal(upper - lower);
      const double rate = heating - weight * losses_[n] + slope * (temperature - lower);
      if (rate == 0 || rate * direction < 0) break;  // An equilibrium on a node.
      direction = rate < 0 ? -1 : 1;
      const double edge = rate < 0 ? lower : upper;
      const double change = rate * time * expm1_over(slope * time);
      if (!(std::fabs(change) > std::fabs(edge - temperature))) return temperature + change;
      const double at_that_rate = (edge - temperature) / rate;
      time -= slope == 0 ? at_that_rate : std::log1p(slope * at_that_rate) / slope;
      if (heating == 0 && direction < 0) n = cool_through_stretches(n, weight, time);
      temperature = direction < 0 ? node(n) : upper;
    }
    return temperature;
  }

 private:
  static constexpr int kDroppedBits = 52 - 6;
  static constexpr std::uint64_t kFirstNode = std::uint64_t{1023} << 6;  ///< The bits left of 1.0.

  HOST_DEVICE static int interval_of(double temperature) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &temperature, sizeof bits);
    const std::uint64_t number = (bits >> kDroppedBits) - kFirstNode;
    return number < kNodes ? static_cast<int>(number) : kNodes - 1;
  }

  /// From node n, without heating: the lowest node that the gas reaches in `time`, which it
  /// shortens. Gas that cools fast would otherwise take a logarithm in each of hundreds of
  /// intervals.
  HOST_DEVICE int cool_through_stretches(int n, double weight, double& time) const {
    constexpr int kIntervals = kNodes - 1;
    const double* ones = losses_ + kNodes;
    const double* eights = ones + kIntervals;
    const double* octaves = eights + kIntervals / 8;
    double left = time * weight;
    const int first = n;
    const auto passes = [&](const double* stretches, int length) {
      if (n % length != 0 || !(stretches[n / length - 1] < left)) return false;
      left -= stretches[n / length - 1];
      n -= length;
      return true;
    };
    while (n > 0 && (passes(octaves, 64) || passes(eights, 8) || passes(ones, 1))) {
    }
    if (n < first) time = left / weight;
    return n;
  }

  /// (e^x - 1) / x. Most cells cool slowly enough for the series.
  HOST_DEVICE static double expm1_over(double x) {
    if (std::fabs(x) > 1e-3) return std::expm1(x) / x;
    return 1 + x * (1.0 / 2 + x * (1.0 / 6 + x * (1.0 / 24)));
  }

  const double* losses_;
};

}  // namespace dispatch
