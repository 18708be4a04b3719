// Lets the host queue the end of a tick before it has seen the tick's rates.
#pragma once

#include "patches/fields.hpp"

namespace dispatch {

/// Whether a substep of `dt` exceeds the Courant number `limit`, as any does for a failed patch.
HOST_DEVICE bool is_too_fast(double rate, double dt, double limit) {
  return rate * dt > limit || std::isinf(rate);
}

/// Does what `Fields::request_rates` does, and halts the table's clock if any patch is too fast.
void request_rates_and_halt_if_too_fast(const Fields& fields, double limit);

}  // namespace dispatch
