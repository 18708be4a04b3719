// The shipped problems whose formulas are not obvious, against what they are meant to be.
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "tests/unit/problem_samples.hpp"

namespace dispatch::samples {
namespace {

double dot(const Double3& a, const Double3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Double3 field_at(const Problem& problem, const Double3& position) {
  if (!problem.solver.model->magnetic) return {};
  const auto slope = [&](int component, int axis) {
    constexpr double kStep = 1e-5;
    FormulaPoint ahead{.position = position};
    FormulaPoint behind = ahead;
    ahead.position[axis % 3] += kStep;
    behind.position[axis % 3] -= kStep;
    const Formula& potential = problem.initial.vector_potential[component % 3];
    return (potential(ahead) - potential(behind)) / (2 * kStep);
  };
  Double3 field{};
  for (int i = 0; i < 3; ++i) {
    field[i] = problem.initial.variables[5 + i]({.position = position}) + slope(i + 2, i + 1) -
               slope(i + 1, i + 2);
  }
  return field;
}

using WaveState = std::array<double, 8>;

/// (density, m1, m2, m3, energy, B1, B2, B3) in the wave's frame, at `distance` along the wave.
WaveState conserved_along_wave(const Problem& problem, double distance) {
  const double s = std::sqrt(5.0);
  const Double3 e1{1.0 / 3, 2.0 / 3, 2.0 / 3};
  const Double3 e2{-2 / s, 1 / s, 0};
  const Double3 e3{-2 / (3 * s), -4 / (3 * s), 5 / (3 * s)};
  const Double3 position{3 * distance + 0.2, 0.3, -0.4};
  const auto value = [&](int i) { return problem.initial.variables[i]({.position = position}); };
  const double rho = value(0);
  const Double3 v{value(1), value(2), value(3)};
  const Double3 b = field_at(problem, position);
  const double energy = 1.5 * value(4) + rho * dot(v, v) / 2 + dot(b, b) / 2;
  return {rho,    rho * dot(v, e1), rho * dot(v, e2), rho * dot(v, e3),
          energy, dot(b, e1),       dot(b, e2),       dot(b, e3)};
}

TEST(Inputs, LinearWavesAreEigenvectorsOfTheConservedState) {
  struct Wave {
    std::string name;
    WaveState eigenvector;
    double divisor;
  };
  const double q = std::numbers::sqrt2;
  const std::vector<Wave> waves{
      {"sound", {1, -1, 0, 0, 1.5, 0, 0, 0}, 1},
      {"fast", {6, -12, 4 * q, 2, 27, 0, 8 * q, 4}, 6 * std::sqrt(5.0)},
      {"alfven", {0, 0, -1, 2 * q, 0, 0, -1, 2 * q}, 3},
      {"slow", {12, -6, -8 * q, -4, 9, 0, -4 * q, -2}, 6 * std::sqrt(5.0)},
      {"entropy", {1, 1, 0, 0, 0.5, 0, 0, 0}, 1}};
  for (const Wave& wave : waves) {
    const Problem problem = read_problem(source_path("inputs/linear_wave_" + wave.name + ".yaml"));
    const double flow = wave.name == "entropy" ? 1 : 0;
    const double b = wave.name == "sound" ? 0 : 1;
    const WaveState background{1, flow, 0, 0, 0.9 + flow / 2 + 1.625 * b, b, q * b, b / 2};
    const WaveState crest = conserved_along_wave(problem, 0.25);
    for (std::size_t i = 0; i < crest.size(); ++i) {
      // What remains is of second order in the amplitude.
      EXPECT_NEAR(crest[i], background[i] + 1e-6 * wave.eigenvector[i] / wave.divisor, 1e-11)
          << wave.name << " " << i;
    }
  }
}

TEST(Inputs, SedovHoldsUnitEnergyOnItsGrid) {
  const Problem problem = read_problem(source_path("inputs/sedov.yaml"));
  const Domain& domain = problem.domain;
  const auto n = static_cast<int>(domain.cells[0]);
  double energy = 0;
  for (int cell = 0; cell < n * n * n; ++cell) {
    const Int3 index{cell % n, cell / n % n, cell / n / n};
    FormulaPoint centre;
    for (int axis = 0; axis < 3; ++axis) {
      centre.position[axis] = domain.coordinate({}, axis, index[axis] + 0.5);
    }
    energy += 1.5 * problem.initial.variables[4](centre);
  }
  EXPECT_NEAR(energy * std::pow(domain.cell_size(0, 0), 3), 1, 1e-4);
}

}  // namespace
}  // namespace dispatch::samples
