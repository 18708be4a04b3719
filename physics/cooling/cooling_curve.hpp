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
      const Interval<double> around = interval(n);
      const auto [slope, rate] = around.trend(temperature, heating, weight);
      if (rate == 0 || rate * direction < 0) break;  // An equilibrium on a node.
      direction = rate < 0 ? -1 : 1;
      const double room = around.room(temperature, rate);
      const double change = rate * time * expm1_over(slope * time);
      if (!(std::fabs(change) > std::fabs(room))) return temperature + change;
      const double at_that_rate = room / rate;
      time -= at_that_rate * log1p_over(slope * at_that_rate);
      if (heating == 0 && direction < 0) n = cool_through_stretches(n, weight, time);
      temperature = direction < 0 ? node(n) : around.upper;
    }
    return temperature;
  }

  /// The same for a SIMD pack. Only the lanes that leave their interval are taken one by one.
  template <class D>
  requires(!Scalar<D>) D
      evolve(const D& temperature, const D& heating, const D& weight, double time)
  const {
    std::array<Interval<double>, kLanesOf<D>> each;
    for (int lane = 0; lane < kLanesOf<D>; ++lane)
      each[lane] = interval(interval_of(temperature[lane]));
    const auto all = [&](auto member) {
      return from_lanes<D>([&](int lane) { return each[lane].*member; });
    };
    using One = Interval<double>;
    const Interval<D> around{all(&One::lower), all(&One::upper), all(&One::loss), all(&One::fall)};
    const auto [slope, rate] = around.trend(temperature, heating, weight);
    const D change = rate * D(time) * series_of_expm1_over(slope * D(time));
    const MaskOf<D> stays = temperature >= D(1) && abs(slope * D(time)) <= D(kSeriesBelow) &&
                            abs(change) <= abs(around.room(temperature, rate));
    if (!any(!stays)) return temperature + change;
    std::array<double, kLanesOf<D>> reached;
    store_to(reached.data(), temperature + change);
    NO_UNROLL
    for (int lane = 0; lane < kLanesOf<D>; ++lane) {
      if (!stays[lane])
        reached[lane] = evolve(temperature[lane], heating[lane], weight[lane], time);
    }
    return load_as<D>(reached.data());
  }

 private:
  /// Between two nodes. D is a double or a SIMD pack of them.
  template <class D>
  struct Interval {
    struct Trend {
      D slope, rate;  ///< Of dT/dt with T, and dT/dt itself.
    };

    D lower, upper;
    D loss, fall;  ///< At the lower node, and per unit temperature from there on.

    HOST_DEVICE Trend trend(const D& temperature, const D& heating, const D& weight) const {
      const D slope = weight * fall;
      return {slope, heating - weight * loss + slope * (temperature - lower)};
    }
    /// To the node towards which the gas moves.
    HOST_DEVICE D room(const D& temperature, const D& rate) const {
      return select(rate < D(0), lower, upper) - temperature;
    }
  };

  /// Below this the series are good to rounding.
  static constexpr double kSeriesBelow = 0.05;
  static constexpr int kDroppedBits = 52 - 6;
  static constexpr std::uint64_t kFirstNode = std::uint64_t{1023} << 6;  ///< The bits left of 1.0.

  HOST_DEVICE static int interval_of(double temperature) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &temperature, sizeof bits);
    const std::uint64_t number = (bits >> kDroppedBits) - kFirstNode;
    return number < kNodes ? static_cast<int>(number) : kNodes - 1;
  }

  HOST_DEVICE Interval<double> interval(int n) const {
    if (n == kNodes - 1) return {node(n), std::numeric_limits<double>::infinity(), losses_[n], 0};
    const double lower = node(n), upper = node(n + 1);
    return {lower, upper, losses_[n], (losses_[n] - losses_[n + 1]) * reciprocal(upper - lower)};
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
    return std::fabs(x) > kSeriesBelow ? std::expm1(x) / x : series_of_expm1_over(x);
  }
  template <class D>
  HOST_DEVICE static D series_of_expm1_over(const D& x) {
    const D tail = D(1.0 / 120) + x * (D(1.0 / 720) + x * (D(1.0 / 5040) + x * D(1.0 / 40320)));
    return D(1) + x * (D(1.0 / 2) + x * (D(1.0 / 6) + x * (D(1.0 / 24) + x * tail)));
  }

  /// log(1 + x) / x, from the series of atanh. The rate changes little across most intervals.
  HOST_DEVICE static double log1p_over(double x) {
    if (std::fabs(x) > kSeriesBelow) return std::log1p(x) / x;
    const double inverse = reciprocal(2 + x), z = square(x * inverse);
    return 2 * inverse * (1 + z * (1.0 / 3 + z * (1.0 / 5 + z * (1.0 / 7 + z * (1.0 / 9)))));
  }

  const double* losses_;
};

}  // namespace dispatch
