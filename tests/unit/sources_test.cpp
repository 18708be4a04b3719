// The parts of cooling, driving and reading a state that need no mesh.
#include <gtest/gtest.h>

#include <numbers>
#include <random>

#include "io/initial/brick.hpp"
#include "physics/cooling/cooling_curve.hpp"
#include "physics/cooling/curve_table.hpp"
#include "physics/driving/random_force.hpp"
#include "physics/numerics/pack.hpp"

namespace dispatch {
namespace {

template <class Function>
std::vector<double> losses_of(const Function& loss) {
  std::vector<double> losses(CoolingCurve::kNodes);
  for (int n = 0; n < CoolingCurve::kNodes; ++n) losses[n] = loss(CoolingCurve::node(n));
  return cooling_table(losses);
}

TEST(CoolingCurve, APowerLawFollowsItsExactSolutionInOneStep) {
  for (const double power : {-1.0, 0.0, 0.5, 2.0}) {
    const std::vector<double> losses = losses_of([&](double t) { return std::pow(t, power); });
    for (const double reached : {999.9, 700.0, 300.0}) {
      const double time = (std::pow(1e3, 1 - power) - std::pow(reached, 1 - power)) / (1 - power);
      EXPECT_NEAR(CoolingCurve(losses.data()).evolve(1e3, 0, 1, time), reached,
                  3e-4 * (1e3 - reached));
    }
    EXPECT_EQ(CoolingCurve(losses.data()).evolve(1e3, 0, 1, 1e30), 1);
  }
}

TEST(CoolingCurve, TwoStepsMakeOneAndNoneLeavesItsStartsSideOfAnEquilibrium) {
  const auto loss = [](double t) { return 2 + std::sin(3 * std::log(t)); };
  const std::vector<double> losses = losses_of(loss);
  const CoolingCurve curve(losses.data());
  std::mt19937 random(5);
  std::uniform_real_distribution<double> uniform;
  for (int trial = 0; trial < 3000; ++trial) {
    const double start = std::pow(10, 14 * uniform(random) - 1), heating = 4 * uniform(random);
    const double time = start * std::pow(10, 8 * uniform(random) - 5), share = uniform(random);
    const double end = curve.evolve(start, heating, 1, time);
    const double midway = curve.evolve(start, heating, 1, share * time);
    ASSERT_NEAR(curve.evolve(midway, heating, 1, (1 - share) * time), end, 1e-9 * (start + end));
    ASSERT_GE(end, std::min(start, 1.0));
    if (start < 1 || std::max(start, end) > 1e12) continue;
    ASSERT_GT((heating - loss(end)) * (end > start ? 1 : -1), -1e-3) << start << " " << heating;
  }
  EXPECT_TRUE(std::isnan(curve.evolve(2, NAN, 1, 1)));
  EXPECT_TRUE(std::isnan(curve.evolve(0.5, NAN, 1, 1)));
}

// Any heating at all makes the curve go interval by interval.
TEST(CoolingCurve, PassingWholeStretchesChangesNothing) {
  const std::vector<double> losses = losses_of([](double t) {
    return t > 40 && t < 50 ? 0 : std::exp(-30 / t) * (2 + std::sin(std::log(t)));
  });
  const CoolingCurve curve(losses.data());
  std::mt19937 random(6);
  std::uniform_real_distribution<double> uniform;
  for (int trial = 0; trial < 3000; ++trial) {
    const double start = std::pow(10, 13 * uniform(random));
    const double time = start * std::pow(10, 3 * uniform(random) - 2);
    ASSERT_NEAR(curve.evolve(start, 0, 0.7, time), curve.evolve(start, 1e-300, 0.7, time),
                1e-11 * start);
  }
}

TEST(CoolingCurve, EachLaneOfAPackGetsTheBitsOfOneNumber) {
  using D = Pack<double, 2>;
  const std::vector<double> losses =
      losses_of([](double t) { return 2 + std::sin(3 * std::log(t)); });
  const CoolingCurve curve(losses.data());
  std::mt19937 random(7);
  std::uniform_real_distribution<double> uniform;
  for (int trial = 0; trial < 3000; ++trial) {
    const D start = from_lanes<D>([&](int) { return std::pow(10, 3 * uniform(random) - 0.5); });
    const D heating = from_lanes<D>([&](int) { return 4 * uniform(random); });
    const double time = std::pow(10, 4 * uniform(random) - 3);
    const D end = curve.evolve(start, heating, D(0.7), time);
    for (int lane = 0; lane < kLanesOf<D>; ++lane) {
      ASSERT_EQ(end[lane], curve.evolve(start[lane], heating[lane], 0.7, time));
    }
  }
}

const Domain kCube{.dimensions = 3, .cells = {16, 16, 16}};

DrivingSettings driving(double solenoidal_fraction) {
  DrivingSettings settings;
  settings.band = {1, 2};
  settings.correlation_time = 0.5;
  settings.solenoidal_fraction = solenoidal_fraction;
  return settings;
}

TEST(RandomForce, HasItsCorrelationTimeAndSolenoidalFraction) {
  RandomForce force(driving(0.7), kCube);
  std::vector<ForceMode> before = force.at(0);
  ASSERT_EQ(before.size(), 16);
  double power = 0, compressive = 0, correlated = 0;
  for (int n = 1; n <= 400; ++n) {
    const std::vector<ForceMode> now = force.at(0.5 * n);
    for (std::size_t mode = 0; mode < now.size(); ++mode) {
      const auto& [k, a] = now[mode];
      std::complex<double> along = 0;
      for (int axis = 0; axis < 3; ++axis) {
        power += std::norm(a[axis]);
        correlated += std::real(a[axis] * std::conj(before[mode].amplitude[axis]));
        along += a[axis] * (k[axis] / std::hypot(k[0], k[1], k[2]));
      }
      compressive += std::norm(along);
    }
    before = now;
  }
  EXPECT_NEAR(correlated / power, 1 / std::numbers::e, 0.02);
  EXPECT_NEAR(compressive / power, 0.3, 0.02);
}

TEST(RandomForce, DependsOnNeitherTheStepsNorARestart) {
  RandomForce direct(driving(1), kCube), stepped(driving(1), kCube), resumed(driving(1), kCube);
  for (int n = 0; n < 100; ++n) stepped.at(0.013 * n);
  resumed.resume(stepped.memory());
  EXPECT_EQ(stepped.at(2.01).back().amplitude, direct.at(2.01).back().amplitude);
  EXPECT_EQ(resumed.at(2.01).back().amplitude, direct.at(2.01).back().amplitude);
}

double divergence(const Brick& brick, const Long3& cell, const Double3& spacing) {
  double sum = 0;
  for (int axis = 0; axis < 3; ++axis) {
    sum += (brick[cell][brick.face(axis, 1)] - brick[cell][brick.face(axis, 0)]) / spacing[axis];
  }
  return sum;
}

TEST(Brick, RefiningKeepsMeansFluxesAndDivergence) {
  const Layout layout{.dimensions = 3, .variables = 4, .staggered = true};
  const Double3 spacing{1, 2, 0.7};
  const CellRange coarse{{-1, 0, 3}, {2, 2, 5}};
  std::mt19937 random(8);
  for (const int levels : {1, 2, 3}) {
    const CellRange fine = range_needed(coarse, 3, -levels);
    Brick source(layout, range_needed(fine, 3, levels));
    source.range().for_each([&](const Long3& cell) {
      std::generate_n(source[cell], source.width(), [&] { return 1 + random() % 1000; });
    });
    const Brick refined = resampled(source, spacing, fine, levels);
    fine.for_each([&](const Long3& cell) {
      const Long3 parent{cell[0] >> levels, cell[1] >> levels, cell[2] >> levels};
      ASSERT_NEAR(divergence(refined, cell, spacing) * (1 << levels),
                  divergence(source, parent, spacing), 1e-9);
      ASSERT_GE(refined[cell][0], 1);
    });
    const Brick means = resampled(refined, {}, coarse, -levels);
    coarse.for_each([&](const Long3& cell) {
      for (int n = 0; n < source.width(); ++n) ASSERT_NEAR(means[cell][n], source[cell][n], 1e-9);
    });
  }
}

}  // namespace
}  // namespace dispatch
