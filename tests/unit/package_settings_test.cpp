// What the reader makes of the physics packages.
#include <gtest/gtest.h>

#include "io/checkpoint/changes.hpp"
#include "physics/cooling/settings.hpp"
#include "physics/gravity/settings.hpp"
#include "tests/unit/problem_samples.hpp"

namespace dispatch::samples {
namespace {

using Texts = std::vector<std::string>;

const Texts kEveryPackage{"physics.driving={band: [1, 2], correlation_time: 1, power: 1}",
                          "physics.cooling={rate: 1, floor: 0.1}", "solver.dual_energy=true",
                          "physics.gravity=[0, -2, 0]", "physics.scalars=[dye, ink]"};

Texts package_names(const Problem& problem) {
  Texts names;
  for (const auto& package : problem.packages) names.push_back(package->name());
  return names;
}

TEST(Packages, ThoseThatAreOnComeInTheOrderOfTheList) {
  EXPECT_EQ(package_names(parse(kSmallest)), Texts{});
  EXPECT_EQ(package_names(parse(kSmallest, kEveryPackage)),
            (Texts{"scalars", "cooling", "driving", "gravity", "dual_energy"}));
  const Problem falling = parse(kSmallest, {"physics.gravity=[0, -2, 0]"});
  ASSERT_NE(falling.find<GravitySettings>(), nullptr);
  EXPECT_EQ(falling.find<GravitySettings>()->acceleration({})[1], -2);
  EXPECT_EQ(falling.find<CoolingSettings>(), nullptr);
}

TEST(Packages, ASumMayHaveTheNameOfANewColumnButNotOfAReservedOne) {
  Texts overrides = kEveryPackage;
  overrides.emplace_back("output.history.sums={gravity_energy_error: 1}");
  EXPECT_EQ(parse(kSmallest, overrides).output.history_sums.size(), 1);
  for (const std::string name : {"dye_mass", "cooling_energy", "driving_energy"}) {
    const std::string message =
        refusal(kSmallest, {"physics.scalars=[dye]", "output.history.sums." + name + "=1"});
    EXPECT_NE(message.find("has its own column"), std::string::npos) << message;
  }
}

TEST(Packages, ARestartNamesTheOneThatIsSwitchedOn) {
  const Problem plain = parse(kSmallest);
  const auto restart = [&](const std::string& change) -> std::string {
    try {
      require_same_run(plain, parse(kSmallest, {change}), "it");
    } catch (const Error& error) {
      const std::string message = error.what();
      return message.substr(0, message.find(". That"));
    }
    return "accepted";
  };
  Texts outcomes(kEveryPackage.size());
  std::ranges::transform(kEveryPackage, outcomes.begin(), restart);
  EXPECT_EQ(outcomes,
            (Texts{"physics.driving = on, but it has off", "physics.cooling = on, but it has off",
                   "solver.dual_energy = true, but it has false", "accepted",
                   "physics.scalars = [dye, ink], but it has []"}));
}

TEST(Packages, TheirWarningsComeAfterThoseOfConstantsAndBeforeThatOfPrecision) {
  const Problem problem = parse(kSmallest + "constants: {cfl: 1}\n",
                                {"physics.cooling={rate: 1e-9, floor: 0.1, factor: 1 - 2*x}",
                                 "solver.precision=single", "time.end=1e7"});
  Texts kinds;
  for (const Warning& warning : problem.warnings) kinds.push_back(warning.kind);
  EXPECT_EQ(kinds, (Texts{"constant", "negative factor", "precision"}));
}

}  // namespace
}  // namespace dispatch::samples
