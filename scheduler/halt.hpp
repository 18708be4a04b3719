// Lets the host queue the end of a tick before it has seen the tick's rates.
#pragma once

#include "patches/platform/stream.hpp"
#include "patches/table.hpp"

namespace dispatch {

/// Whether a substep of `dt` exceeds the Courant number `limit`, as any does for a failed patch.
HOST_DEVICE bool is_too_fast(double rate, double dt, double limit) {
  return rate * dt > limit || std::isinf(rate);
}

/// Halts the table's clock if any patch is too fast.
void halt_if_too_fast(const Stream& stream, const PatchTable& table, double limit);

}  // namespace dispatch
