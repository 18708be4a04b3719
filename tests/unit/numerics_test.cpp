// Riemann solvers and sums, against what they must give for any input.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "physics/gas/equations.hpp"

namespace dispatch {
namespace {

template <class Equations>
Equations gas_with(const std::string& riemann) {
  SolverSettings settings;
  settings.parameters = {{"gamma", 5.0 / 3}, {"sound_speed", 0.7}};
  settings.riemann = riemann;
  return Equations(settings);
}

TEST(Riemann, HlldTakesNoShortcutForAWeakField) {
  const State<double, 8> left{1, 0, 1e-3, 0, 1, 0.004, 0, 0};
  const State<double, 8> right{1, 0, -1e-3, 0, 1, 0.004, 0, 0};
  const auto flux = gas_with<Mhd<double>>("hlld").face_flux(left, right, 1.0);
  EXPECT_NEAR(flux[2], 4e-6, 1e-18);
  EXPECT_NEAR(flux[6], 0, 1e-18);
}

TEST(Riemann, ChoosingHllCallsForItInSmoothGasToo) {
  const State<double, 5> w{1, 0, 0, 0, 1}, flat{};
  EXPECT_TRUE(gas_with<Hydro<double>>("hll").calls_for_hll(w, flat, 3));
  EXPECT_FALSE(gas_with<Hydro<double>>("hllc").calls_for_hll(w, flat, 3));
}

template <class Equations>
void expect_a_sound_flux(const std::string& riemann) {
  using Values = State<double, Equations::kVariables>;
  const auto gas = gas_with<Equations>(riemann);
  std::mt19937 random(31);
  std::uniform_real_distribution<double> any(-2, 2);
  const auto draw = [&](double normal_field) {
    Values w = Values::from([&](int) { return any(random); });
    for (const int positive : {0, Equations::kPressure}) w[positive] = std::exp(any(random));
    if constexpr (Equations::kMagnetic) w[Equations::kField] = normal_field;
    return w;
  };
  const auto mirrored = [](const Values& w) {
    return Values::from(
        [&](int n) { return Equations::changes_sign(n, 0, Boundary::reflect) ? -w[n] : w[n]; });
  };
  // Negated densities ask for HLL.
  const auto flux = [&](Values l, Values r) {
    if (riemann == "hll") l[0] = -l[0];
    return gas.face_flux(l, r, 1.0);
  };
  const auto expect_equal = [](const Values& one, const Values& other) {
    for (int n = 0; n < Equations::kVariables; ++n)
      ASSERT_NEAR(one[n], other[n], 1e-11 * (1 + abs(one[n]))) << n;
  };
  for (int trial = 0; trial < 2000; ++trial) {
    const double normal_field = any(random);
    Values l = draw(normal_field);
    Values r = draw(normal_field);
    expect_equal(flux(l, l), gas.flux(l));
    expect_equal(flux(l, r), -1.0 * mirrored(flux(mirrored(r), mirrored(l))));
    l[1] += 30;
    r[1] += 30;
    expect_equal(flux(l, r), gas.flux(l));
  }
}

TEST(Riemann, IsConsistentMirrorSymmetricAndUpwindWhenSupersonic) {
  const auto solvers_of = [](const std::string& equations) {
    return std::ranges::find(models(), equations, &Model::name)->riemann_solvers;
  };
  for (const std::string& riemann : solvers_of("hydro")) {
    expect_a_sound_flux<Hydro<double>>(riemann);
    expect_a_sound_flux<IsothermalHydro<double>>(riemann);
  }
  for (const std::string& riemann : solvers_of("mhd")) {
    expect_a_sound_flux<Mhd<double>>(riemann);
    expect_a_sound_flux<IsothermalMhd<double>>(riemann);
  }
}

TEST(Riemann, HlldKeepsAStandingRotationSharp) {
  // Gas flows at the Alfven speed through a field that turns by a right angle.
  const State<double, 8> l{1, 1, 1, 0, 1, 1, 1, 0};
  const State<double, 8> r{1, 1, 0, 1, 1, 1, 0, 1};
  const auto ideal = gas_with<Mhd<double>>("hlld");
  const auto isothermal = gas_with<IsothermalMhd<double>>("hlld");
  const auto brief = [&](const State<double, 8>& w) { return isothermal.without_energy(w); };
  for (int n = 0; n < 7; ++n) {
    EXPECT_NEAR(ideal.face_flux(l, r, 1.0)[n], ideal.flux(l)[n], 1e-14);
    EXPECT_NEAR(isothermal.face_flux(brief(l), brief(r), 1.0)[n], isothermal.flux(brief(l))[n],
                1e-14);
  }
}

TEST(ExactSum, LosesNothingInAnyOrder) {
  std::mt19937 random(5);
  std::vector<double> terms{1e-300};
  for (int n = 0; n < 1000; ++n) {
    terms.push_back(std::ldexp(std::generate_canonical<double, 53>(random), n % 600 - 300));
    terms.push_back(-terms.back());
  }
  std::ranges::shuffle(terms, random);
  ExactSum sum;
  for (const double term : terms) sum.add(term);
  EXPECT_EQ(sum.value(), 1e-300);
  sum.add(std::numeric_limits<double>::infinity());
  EXPECT_TRUE(std::isnan(sum.value()));
}

}  // namespace
}  // namespace dispatch
