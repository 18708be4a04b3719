#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>

#include "physics/formula/parser.hpp"
#include "physics/formula/spelling.hpp"

namespace dispatch {
namespace {

const FormulaScope kSpace{{{"radius", 0.25}}, 3, false, {}};
constexpr FormulaPoint kPoint{.position = {2, -3, 6}};

double value_of(std::string_view text, const FormulaPoint& at = kPoint) {
  return parse_formula(text, kSpace)(at);
}

/// "offset: message", or "accepted".
std::string refusal(std::string_view text, const FormulaScope& scope = kSpace) {
  try {
    parse_formula(text, scope);
  } catch (const FormulaError& error) {
    return fmt::format("{}: {}", error.offset(), error.what());
  }
  return "accepted";
}

std::string repeated(std::string_view text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

TEST(Formula, OperatorsBindAsInMathematics) {
  const std::vector<std::pair<const char*, double>> cases{{"1 + x*3", 7},
                                                          {"(1 + x)*3", 9},
                                                          {"z - x - 1", 3},
                                                          {"z/x/3", 1},
                                                          {"-x^2", -4},
                                                          {"x^3^2", 512},
                                                          {"x^-1*4", 2},
                                                          {"x - -y", -1},
                                                          {"+x", 2},
                                                          {"1E3 + .5", 1000.5},
                                                          {"x + 1 <= 3", 1},
                                                          {"x >= 3", 0},
                                                          {"x == 2", 1},
                                                          {"x != 2", 0},
                                                          {"not x > 3", 1},
                                                          {"not x and 0", 0},
                                                          {"x or y and 0", 1},
                                                          {"r", 7},
                                                          {"radius", 0.25},
                                                          {"min(x, z, y)", -3},
                                                          {"max(x, z, y)", 6},
                                                          {"if(y, x, z)", 2},
                                                          {"if(y > 0, x, z)", 6},
                                                          {"pi", std::numbers::pi},
                                                          {"log10(50*x)", 2},
                                                          {"log(x - 1)", 0},
                                                          {"exp(x - 2)", 1},
                                                          {"sqrt(z - x)", 2},
                                                          {"tan(x)", std::tan(2.0)}};
  for (const auto& [text, expected] : cases) EXPECT_DOUBLE_EQ(value_of(text), expected) << text;
}

TEST(Formula, AUnitBindsToItsNumberAndIsConvertedToTheRuns) {
  FormulaScope scope{{{"day", 4}}, 1, false, {}};
  scope.base_sizes = {1e3, 1e2, 60};  // kg, m and minutes.
  const std::vector<std::tuple<const char*, double, Dimension>> cases{
      {"3 km", 3e3, dimension::kLength},
      {"3km/s", 1.8e5, dimension::kSpeed},
      {"1 g cm^-3", 1e3, dimension::kDensity},
      {"1 g / cm^3 * 2", 2e3, dimension::kDensity},
      {"x / 50 cm", 4, dimension::kNone},
      {"2 km^2", 2e6, dimension::kLength.to_the(2)},
      {"(2 km)^2", 4e6, dimension::kLength.to_the(2)},
      {"(8 m^3)^(1/3) + x", 4, dimension::kLength},
      {"max(0, x - 3 m)", 0, dimension::kLength},
      {"1 day", 1440, dimension::kTime},
      {"1 km/day", 250, dimension::kLength},  // The user's name shadows the unit's.
      {"1 keV / 1 kB / 1e6 K", 11.604518121550082, dimension::kNone},
      {"(1 \u00B5G)^2 / 2 / 1 erg/cm^3", 1e-12 / (8 * std::numbers::pi), dimension::kNone},
      {"1 \u03BCG / 1 nT", 0.1, dimension::kNone}};
  for (const auto& [text, value, dimension] : cases) {
    const Quantity quantity = parse_quantity(text, scope);
    EXPECT_NEAR(quantity.formula(kPoint), value, 1e-13 * value) << text;
    EXPECT_EQ(quantity.dimension.describe(), dimension.describe()) << text;
  }
}

TEST(Formula, ConstantPartsAreWorkedOutOnce) {
  EXPECT_TRUE(parse_formula("if(radius < 1, sqrt(2)/pi, x)", kSpace).is_constant());
  EXPECT_EQ(parse_formula("2*pi*x", kSpace).code.size(), 3);
  EXPECT_FALSE(parse_formula("noise(1)", kSpace).is_constant());
}

TEST(Formula, StateTimeAndLevelComeFromThePoint) {
  const FormulaScope scope{{}, 1, true, {"density", "pressure"}};
  const FormulaPoint at{.time = 1, .dx = 2, .level = 3, .state = {4, 5}};
  EXPECT_EQ(parse_formula("t + 10*dx + 100*level + 1e3*density + 1e4*pressure", scope)(at), 54321);
}

TEST(Formula, TheUsersNamesShadowBuiltInOnes) {
  const FormulaScope scope{{{"r", 2}, {"pi", 3}, {"min", 5}, {"not", 7}}, 3, false, {}};
  EXPECT_EQ(parse_formula("r*pi*min(min, not)", scope)(kPoint), 30);
}

TEST(Formula, NaNIsNeverHidden) {
  for (const char* text : {"min(sqrt(y), 1)", "min(1, sqrt(y))", "max(sqrt(y), 1)",
                           "max(1, sqrt(y))", "sqrt(y) < 1", "not sqrt(y)", "if(sqrt(y), 1, 2)",
                           "if(sqrt(-1), x, y)", "sqrt(y)^0", "noise(sqrt(y))", "x and sqrt(y)"}) {
    EXPECT_TRUE(std::isnan(value_of(text))) << text;
  }
}

TEST(Formula, NaNInABranchNotTakenIsDropped) {
  EXPECT_EQ(value_of("if(y > 0, sqrt(y), 5)"), 5);
  EXPECT_EQ(value_of("if(y < 0, 5, sqrt(y))"), 5);
  EXPECT_EQ(value_of("y > 0 and sqrt(y) < 1"), 0);
  EXPECT_EQ(value_of("y < 0 or sqrt(y) < 1"), 1);
}

TEST(Formula, SwappingXAndYChangesNoBit) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> coordinate(-1, 1);
  const Formula formula = parse_formula("r + ((x - 0.3)^2 + (y - 0.3)^2)", kSpace);
  for (int trial = 0; trial < 1000; ++trial) {
    const Double3 p{coordinate(random), coordinate(random), coordinate(random)};
    ASSERT_EQ(formula({.position = p}), formula({.position = {p[1], p[0], p[2]}}));
  }
}

TEST(Formula, NoiseIsUniformAndIndependentBetweenCellsAndSeeds) {
  const Formula first = parse_formula("noise(1)", kSpace);
  const Formula second = parse_formula("noise(2)", kSpace);
  constexpr int kSamples = 40000;
  std::array<double, 4> sums{};
  for (int i = 0; i < kSamples; ++i) {
    const FormulaPoint here{.position = {i / 256.0, 0.5, 0}};
    const FormulaPoint next{.position = {(i + 1) / 256.0, 0.5, 0}};
    const double value = first(here);
    ASSERT_LE(std::abs(value), 1);
    sums[0] += value;
    sums[1] += value * value - 1.0 / 3;
    sums[2] += value * second(here);
    sums[3] += value * first(next);
  }
  for (const double sum : sums) EXPECT_LT(std::abs(sum), 3 * std::sqrt(kSamples / 3.0));
  EXPECT_EQ(first({.position = {-0.0, 1, 0}}), first({.position = {0.0, 1, 0}}));
  EXPECT_NE(first({.position = {1, 2, 0}}), first({.position = {2, 1, 0}}));
}

TEST(Formula, AMistakeIsPlacedAndExplained) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"", "0: A number, a name or `(` must come here"},
      {"x +", "3: A number, a name or `(` must come here"},
      {"2 pi", "2: An operator must come before `pi`"},
      {"1d-3", "1: An operator must come before `d`"},
      {"x**2", "1: Write `^` in place of `**`"},
      {"x && y", "2: Write `and`"},
      {"x = 1", "2: Write `==`"},
      {"x % 2", "2: `%` has no meaning"},
      {"1 + sin(x", "7: This `(` has no `)`"},
      {"x)", "1: This `)` has no `(`"},
      {"0,5", "1: A comma only separates"},
      {"0 < x < 1", "6: Comparisons cannot be chained"},
      {"2*not x", "2: Put `not`"},
      {"2*radus", "2: `radus` is not defined. Did you mean `radius`?"},
      {"PI", "0: `PI` is not defined. Did you mean `pi`?"},
      {"sqr(x)", "0: `sqr` is not a function. Did you mean `sqrt`?"},
      {"sin", "0: `sin` is a function"},
      {"if(x, 1)", "0: `if` takes 3 arguments, not 2"},
      {"min()", "0: `min` takes 2 or more arguments, not 0"},
      {"1e999", "0: This number is outside the range"},
      {"x \u2212 1", "2: This character is not plain ASCII"},
      {"t", "0: `t` has no meaning here"},
      {"dx", "0: `dx` has no meaning here"},
      {"level", "0: `level` has no meaning here"}};
  for (const auto& [text, start] : cases) {
    EXPECT_TRUE(refusal(text).starts_with(start)) << text << " gave " << refusal(text);
  }
  EXPECT_TRUE(refusal("x + z", {{}, 2, false, {}}).starts_with("4: `z` has no meaning in 2D"));
  EXPECT_TRUE(refusal("r", {}).starts_with("0: `r` cannot be used here"));
  EXPECT_TRUE(refusal("noise(1)", {}).starts_with("0: `noise` cannot be used here"));
}

TEST(Formula, DepthAndLengthAreLimited) {
  const auto nested = [](std::string_view opening, int depth) {
    return repeated(opening, depth) + "x" + repeated(")", depth);
  };
  EXPECT_EQ(value_of(nested("x - (", kFormulaStack - 1)), 0);
  EXPECT_EQ(value_of(nested("1 + x*(", 15)), 3 * 32768 - 1);
  EXPECT_EQ(value_of(nested("if(y > 0, 1, ", 50)), 2);
  for (const std::string& text : {nested("x - (", kFormulaStack), nested("(", 4000),
                                  repeated("-", 8000) + "x", repeated("x^", 4000) + "x"}) {
    EXPECT_NE(refusal(text).find("nested too deeply"), std::string::npos);
  }
  EXPECT_NE(refusal(repeated("x+", 1000000) + "x").find("8192 characters"), std::string::npos);
}

struct Sample {
  std::string text;
  double value = 0;
};

/// A formula that stays finite, and its value at kPoint as C++ works it out.
Sample random_formula(std::mt19937& random, int depth) {
  if (depth == 0) {
    const double number = static_cast<double>(random() % 100) / 7;
    return std::array<Sample, 4>{
        {{"x", 2}, {"y", -3}, {"r", 7}, {fmt::format("{}", number), number}}}[random() % 4];
  }
  const auto [a, u] = random_formula(random, depth - 1);
  const auto [b, v] = random_formula(random, static_cast<int>(random() % depth));
  const std::vector<std::pair<const char*, double>> forms{
      {"({0} + {1})", u + v},
      {"({0} - {1})", u - v},
      {"({0}*tanh({1}))", u * std::tanh(v)},
      {"({0}/(1 + {1}^2))", u / (1 + v * v)},
      {"(-abs({0})^cos({1})^2)", -std::pow(std::abs(u), std::cos(v) * std::cos(v))},
      {"atan2({0}, sin({1}))", std::atan2(u, std::sin(v))},
      {"(min({0}, 3) - max({1}, 1))", std::min(u, 3.0) - std::max(v, 1.0)},
      {"if({0} > 1 or not x, {1}, z)", u > 1 ? v : 6}};
  const auto& [pattern, value] = forms[random() % forms.size()];
  return {fmt::format(fmt::runtime(pattern), a, b), value};
}

TEST(Formula, RandomFormulasMatchDirectEvaluation) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 2000; ++trial) {
    const Sample sample = random_formula(random, 1 + trial % 5);
    ASSERT_EQ(value_of(sample.text), sample.value) << sample.text;
  }
}

TEST(Spelling, OnlyACloseNameIsSuggested) {
  const std::vector<std::string> names{"outflow", "reflect", "reflect_normal_field", "end"};
  EXPECT_EQ(nearest_name("OUTFLOW", names), "outflow");
  EXPECT_EQ(nearest_name("edn", names), "end");
  EXPECT_EQ(nearest_name("reflecting", names), "reflect");
  EXPECT_EQ(nearest_name("wall", names), std::nullopt);
}

}  // namespace
}  // namespace dispatch
