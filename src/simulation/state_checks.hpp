// Turns a state that cannot be advanced into a message that names the cell. All are collective.
#pragma once

#include "src/simulation/readout.hpp"

namespace dispatch {

/// Throws bad_input if any rate of the initial state is infinite.
void check_initial_values(const Problem& problem, Engine& engine, Readout& readout);

/// Throws bad_input if the initial field has a divergence.
void check_initial_divergence(const Problem& problem, Readout& readout);

/// Throws numerical_failure, for a step from `clock` that left an infinite rate.
[[noreturn]] void report_failure(const Problem& problem, const Clock& clock, Engine& engine,
                                 Readout& readout);

std::string describe_cell(const Domain& domain, const PatchKey& key, const Int3& cell);

/// The first leaf, of any rank, whose rate is the largest.
int fastest_leaf(const Engine& engine);

/// Throws on all ranks the `error(patch)` that the leaf's owner makes.
[[noreturn]] void throw_for_leaf(const Engine& engine, int leaf,
                                 const std::function<Error(int)>& error);

}  // namespace dispatch
