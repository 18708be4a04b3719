// Formulas in batches, against the interpreter.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "physics/formula/batch.hpp"
#include "physics/formula/derivative.hpp"
#include "physics/formula/parser.hpp"

namespace dispatch {
namespace {

std::vector<Formula> parsed_together(const std::vector<std::string>& texts) {
  const FormulaScope scope{{}, 3, true, {"density"}};
  std::vector<Formula> formulas;
  formulas.reserve(texts.size());
  for (const std::string& text : texts) formulas.push_back(parse_formula(text, scope));
  return formulas;
}

/// The points have few digits, so that comparisons meet ties, and divisions zeros.
void expect_the_interpreters_values(const std::vector<std::string>& texts, double tolerance) {
  const std::vector<Formula> formulas = parsed_together(texts);
  const FormulaGraph graph(formulas);
  FormulaBatch& batch = FormulaBatch::of_this_thread();
  std::mt19937 random(3);
  const auto draw = [&] { return 0.1 * std::uniform_int_distribution(-9, 9)(random); };
  for (int count = 1; count <= FormulaBatch::kMostPoints; count += 9) {
    FormulaPoint at{.position = {0, 0, draw()}, .time = draw(), .dx = 0.25, .level = 2};
    for (int n = 0; n < count; ++n)
      batch.x[n] = draw(), batch.y[n] = draw(), batch.state[0][n] = draw();
    batch.evaluate(graph, at, count);
    for (int n = 0; n < count; ++n) {
      at.position = {batch.x[n], batch.y[n], at.position[2]};
      at.state[0] = batch.state[0][n];
      for (int f = 0; f < std::ssize(formulas); ++f) {
        const double expected = formulas[f](at), found = batch.results(f)[n];
        ASSERT_TRUE(found == expected || (std::isnan(found) && std::isnan(expected)) ||
                    std::abs(found / expected - 1) < tolerance)
            << texts[f] << " gives " << found << " for " << expected;
      }
    }
  }
}

TEST(FormulaGraph, EveryOperationGivesTheInterpretersBits) {
  expect_the_interpreters_values(
      {"-x + y*t - dx*level", "abs(density) + sqrt(x) + exp(z) + log(y) + log10(t)", "r",
       "sin(x)*cos(z) + tan(y) - tanh(density)", "noise(3) + noise(z)", "x^y + 2^z + x^0.3",
       "min(x, log(y)) + max(z, y)", "atan2(y, x)", "if(sqrt(x), y, z)", "3",
       "(x < y) + 2*(x <= y) + 4*(x > z) + 8*(x >= z) + 16*(x == y) + 32*(x != y)",
       "(x and log(y)) + 2*(x or log(z)) + 4*(not x)"},
      0);
}

TEST(FormulaGraph, PowersAndQuotientsDifferOnlyByRounding) {
  std::vector<std::string> texts{"x/(r^2 + 0.01)^1.5", "y/(1 + r^2)", "z/r^3", "x/3", "1/density"};
  for (double exponent = -8; exponent <= 8; exponent += 0.25) {
    texts.push_back(fmt::format("(density + 1e-30)^({})", exponent));
    texts.push_back(fmt::format("r^({})", exponent));
  }
  expect_the_interpreters_values(texts, 1e-14);
}

TEST(FormulaGraph, NoRewritingMovesAThreshold) {
  expect_the_interpreters_values(
      {"x/0.1 < 3", "r^2 <= 0.25", "if(x/0.3 - y/0.1, 1, 2)", "not (x^3 - x*x*x)", "noise(x/0.7)"},
      0);
}

TEST(FormulaGraph, AVectorsComponentsShareTheirDenominator) {
  const FormulaGraph graph(
      parsed_together({"-x/(r^2 + 0.01)^1.5", "-y/(r^2 + 0.01)^1.5", "-z/(r^2 + 0.01)^1.5"}));
  const auto count = [&](Operation operation) {
    return std::ranges::count_if(graph.steps(), [&](const FormulaGraph::Step& step) {
      return step.instruction.operation == operation;
    });
  };
  EXPECT_EQ(count(Operation::inverse_sqrt), 1);
  EXPECT_EQ(count(Operation::sqrt) + count(Operation::divide) + count(Operation::power), 0);
  EXPECT_TRUE(graph.is_cheap());
  EXPECT_FALSE(FormulaGraph(parsed_together({"log(1 + r)"})).is_cheap());
}

TEST(Derivative, IsTheLimitOfADifferenceForEveryFunction) {
  FormulaScope scope;
  scope.dimensions = 3;
  scope.tables["f"] = {
      make_table(std::array<std::array<double, 2>, 3>{{{0, 1}, {0.5, 3}, {2, -1}}})};
  for (const char* text :
       {"-x*y/(1 + z^2)", "1/sqrt(r^2 + 0.1) + r^-1.5 + r", "exp(x)*log(y)*log10(z)", "x^y + 2^z",
        "sin(x)*cos(y*z) + tan(r)", "asin(x) - acos(y)*atan(z) + atan2(y, x*z)",
        "sinh(x)*cosh(y)*tanh(z)*erf(r)", "abs(x - y)*sign(z) + floor(9*x)*y",
        "f(r) + f(x) + f(-y)", "min(x, y^2)*max(r, z) + if(x < y, z^3, x)"}) {
    const Formula formula = parse_formula(text, scope);
    for (int axis = 0; axis < 3; ++axis) {
      const FormulaPoint at{.position = {0.3, 0.45, 0.7}};
      FormulaPoint ahead = at, behind = at;
      ahead.position[axis] += 1e-6;
      behind.position[axis] -= 1e-6;
      EXPECT_NEAR(derivative(formula, axis).value()(at), (formula(ahead) - formula(behind)) / 2e-6,
                  1e-8)
          << text;
    }
  }
  EXPECT_EQ(derivative(parse_formula("sqrt(r^2 + 1)", scope), 0).value()({}), 0);
}

}  // namespace
}  // namespace dispatch
