// Refluxing, for conservation where level or substep changes. Each shared face and edge has one
// owner: the finest patch, then the one with the shortest substep. The others keep a flux mismatch,
// the owner's dt * flux less their own, and apply it when their substep ends.
#pragma once

#include "patches/platform/stream.hpp"
#include "patches/table.hpp"

namespace dispatch {

/// After a tick's advance: adds the fluxes of the substeps that it began to the patches'
/// mismatches.
void collect_mismatches(const Stream& stream, const PatchTable& table, const Bunch& bunch);

/// Applies mismatches to the current state, and clears them.
void reflux(const Stream& stream, const PatchTable& table, const Bunch& bunch);

/// Ends every substep in progress at the current tick: a patch keeps the share of its change that
/// lies behind it, and mismatches lose the rest. They must then be applied.
void cut_substeps_short(const Stream& stream, const PatchTable& table, const Bunch& bunch);

/// Makes the copies of each shared face equal, which rounding alone would let drift apart. A coarse
/// face becomes the mean of its fine ones. All patches must be at one time.
void unify_faces(const Stream& stream, const PatchTable& table, const Bunch& bunch);

}  // namespace dispatch
