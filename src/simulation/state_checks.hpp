// Turns a state that cannot be advanced into a message that names the cell. All are collective.
#pragma once

#include "src/simulation/readout.hpp"

namespace dispatch {

/// Throws bad_input if any rate of the initial state is infinite.
void check_initial_values(const Problem& problem, Engine& engine, Readout& readout);

/// Throws bad_input if the initial field has more of a divergence than its precision explains.
void check_initial_divergence(const Problem& problem, const Engine& engine, Readout& readout,
                              Precision given_in);

/// Throws bad_input unless `physics.fractions` sum to 1 in every cell.
void check_initial_fractions(const Problem& problem, Engine& engine);

/// Throws numerical_failure if a scalar is not finite, which no rate would show.
void check_scalars(const Problem& problem, const Clock& clock, const Totals& totals,
                   Engine& engine);

/// For a step from `clock` to `until` that left an infinite rate. Throws bad_input if a formula is
/// to blame, and otherwise numerical_failure.
[[noreturn]] void report_failure(const Problem& problem, const Clock& clock, double until,
                                 Engine& engine, Readout& readout);

}  // namespace dispatch
