// What the reader of a physics package may use.
#pragma once

#include <filesystem>

#include "patches/domain.hpp"
#include "physics/input/values.hpp"
#include "physics/input/warning.hpp"
#include "physics/model.hpp"

namespace dispatch::input {

struct PackageInput {
  Section physics_section, solver_section;
  /// The scopes of numbers, of formulas in position and time, and of those that also see the state.
  const FormulaScope &constants, &space_time, &state;
  const Domain& domain;
  SolverSettings& solver;  ///< A package that changes what a cell stores says so here.
  /// pressure / (density temperature). There is one if a key that needs a temperature is given.
  std::optional<double> gas_constant;
  bool units_are_given;  ///< All three, so that numbers in other files can be in them.
  const std::filesystem::path& problem_file;
  std::vector<Warning>& warnings;
};

}  // namespace dispatch::input
