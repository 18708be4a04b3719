// Where heat is a small part of the total energy, it is lost in the errors of the rest. There the
// pressure comes from the internal energy, which is the last stored variable and has an equation of
// its own (Bryan et al. 1995). Elsewhere that follows the total energy, which alone gets shocks
// right.
#pragma once

#include "physics/solver.hpp"

namespace dispatch {

/// After the halos are filled: gives each cell in them the internal energy that it carries. A mean
/// of finer cells would count the differences of their velocities as heat.
void match_halo_energies(const Job& job);

/// After the solver and gravity: takes the internal energy through the substep.
void advance_internal_energy(const Job& job, double gamma);

/// What has just changed the two energies.
enum class Change {
  substep,     ///< In the end state. Needs halos.
  redo,        ///< The same, in some cells.
  correction,  ///< Refluxing, or a substep cut short. Each cell keeps the choice of its substep.
  regrid,      ///< Each cell chooses by its neighbours within the patch.
};

/// Makes the two agree. What that adds to the total is tallied with the floors.
void reconcile_energies(const Job& job, Change change);

/// Checkpoint format 1 holds pressure / density^(gamma - 1) in place of the internal energy.
void convert_entropy(const Job& job, double gamma);

}  // namespace dispatch
