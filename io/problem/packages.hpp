// The physics packages' part in reading a problem file. None is named here.
#pragma once

#include "io/problem/problem_key.hpp"
#include "physics/input/values.hpp"

namespace dispatch::input {

ProblemKeys package_keys(const std::vector<std::string>& scalars);

/// Leaves the tree as it is, so that it can come before the check of the keys.
std::vector<std::string> read_added_scalars(const Section& root);

/// Needs the mesh, the equations' parameters and the gas constant.
void read_packages(const Section& root, const FormulaScope& constants,
                   const std::filesystem::path& problem_file, Problem& problem);

/// Needs the whole problem.
void check_packages(Problem& problem);

/// The names that a user's sum may not have.
std::vector<std::string> reserved_columns(const SolverSettings& solver);

}  // namespace dispatch::input
