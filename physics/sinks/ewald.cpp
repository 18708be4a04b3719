#include "physics/sinks/ewald.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace dispatch::sinks {
namespace {

using std::numbers::pi;

/// In a box that is periodic along all axes.
class EwaldSum {
 public:
  explicit EwaldSum(const Vector& periods)
      : periods_(periods),
        volume_(periods[0] * periods[1] * periods[2]),
        sharpness_(2.5 / std::cbrt(volume_)) {
    constexpr double kReach = 3.6;  // Terms beyond it are under 1e-5.
    Box images, waves;
    for (int axis = 0; axis < 3; ++axis) {
      images.first[axis] = -static_cast<int>(kReach / sharpness_ / periods[axis] + 0.6);
      waves.first[axis] = -static_cast<int>(kReach * sharpness_ * periods[axis] / pi);
      images.size[axis] = 1 - 2 * images.first[axis];
      waves.size[axis] = 1 - 2 * waves.first[axis];
    }
    images_ = images;
    for_each_cell(waves, Team{}, [&](const Int3& at) {
      const auto k = Vector::from([&](int axis) { return 2 * pi * at[axis] / periods[axis]; });
      const double squared = dot(k, k), exponent = squared / square(2 * sharpness_);
      if (at <= Int3{} || exponent > square(kReach)) return;
      waves_.push_back({k, 8 * pi / volume_ * std::exp(-exponent) / squared});
    });
  }

  double volume() const { return volume_; }

  /// The acceleration at `place` by all images of a unit G m but the one at the origin.
  Vector operator()(const Vector& place) const {
    Vector sum{};
    for_each_cell(images_, Team{}, [&](const Int3& at) {
      const Vector from = place - Vector::from([&](int axis) { return at[axis] * periods_[axis]; });
      const double distance = std::sqrt(dot(from, from)), x = sharpness_ * distance;
      if (distance == 0) return;
      const double share = std::erfc(x) + 2 / std::sqrt(pi) * x * std::exp(-x * x);
      sum = sum - (share - (at == Int3{} ? 1 : 0)) / (distance * square(distance)) * from;
    });
    for (const auto& [k, amplitude] : waves_) sum = sum - amplitude * std::sin(dot(k, place)) * k;
    return sum;
  }

 private:
  struct Wave {
    Vector k;
    double amplitude;
  };

  Vector periods_;
  double volume_, sharpness_;
  Box images_;
  std::vector<Wave> waves_;
};

/// By central differences of `value(node)`.
template <class Value>
Expansion<float> fitted(const Value& value, const Int3& node, const Vector& spacing) {
  return Expansion<float>::from([&](int term) {
    const Powers powers = Powers::of(term);
    const int a = powers.axis(0), b = powers.axis(1), c = powers.axis(2);
    const auto at = [&](const Int3& place, int steps) { return value(moved(place, b, steps))[a]; };
    const auto slope = [&](const Int3& place) {
      return (at(place, 1) - at(place, -1)) / (2 * spacing[b]);
    };
    return static_cast<float>(
        powers.degree() == 1   ? at(node, 0)
        : powers.degree() == 2 ? slope(node)
        : b == c               ? (at(node, 1) + at(node, -1) - 2 * at(node, 0)) / square(spacing[b])
                 : (slope(moved(node, c, 1)) - slope(moved(node, c, -1))) / (2 * spacing[c]));
  });
}

}  // namespace

EwaldTable::EwaldTable(const Vector& sides, const Vector& periods) {
  constexpr double kIntervalsInPeriod = 24, kMostReach = 192;
  const double longest = std::ranges::max(periods.values);
  if (longest == 0) return;
  lattice_.length = longest;
  for (const double period : periods.values) {
    if (period > 0) lattice_.length = std::min(lattice_.length, period);
  }
  // An open axis gets a period with a gap so wide that the images across it pull only as a uniform
  // background does. That pull is then taken away.
  Vector repeats{}, spacing{};
  for (int axis = 0; axis < 3; ++axis) {
    const double extent = (periods[axis] > 0 ? periods[axis] / 2 : sides[axis]) / lattice_.length;
    repeats[axis] = periods[axis] > 0 ? 2 * extent : extent + 2 * longest / lattice_.length;
    lattice_.reach[axis] =
        static_cast<int>(std::min(kMostReach, std::ceil(kIntervalsInPeriod * extent)));
    spacing[axis] = extent / lattice_.reach[axis];
  }
  lattice_.spacing = converted<float>(spacing);
  const EwaldSum sum(repeats);
  const Box octant{{}, lattice_.reach + Int3{2, 2, 2}};
  std::vector<Vector> values(octant.count());
#pragma omp parallel for schedule(dynamic, 64)
  for (int n = 0; n < octant.count(); ++n) {
    const auto place = Vector::from([&](int axis) { return octant.cell(n)[axis] * spacing[axis]; });
    values[n] = sum(place) - Vector::from([&](int axis) {
                  return periods[axis] > 0 ? 0 : 4 * pi / sum.volume() * place[axis];
                });
  }
  const auto value = [&](const Int3& at) {
    const Vector& found =
        values[octant.number({std::abs(at[0]), std::abs(at[1]), std::abs(at[2])})];
    return Vector::from([&](int axis) {
      return at[axis] == 0 ? 0 : at[axis] < 0 ? -found[axis] : found[axis];
    });
  };
  for_each_cell({-1 * lattice_.reach, 2 * lattice_.reach + Int3{1, 1, 1}}, Team{},
                [&](const Int3& node) { entries_.push_back(fitted(value, node, spacing)); });
}

Images EwaldTable::images(const Expansion<float>* table) const {
  Images copy = lattice_;
  copy.table = table;
  return copy;
}

Vector EwaldTable::correction(const Vector& way) const {
  if (entries_.empty()) return {};
  const State<float, 3> found =
      images(entries_.data()).about(converted<float>(1 / lattice_.length * way)).on_z_axis(0);
  return Vector::from([&](int axis) { return found[axis] / square(lattice_.length); });
}

}  // namespace dispatch::sinks
