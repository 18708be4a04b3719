#pragma once

#include "patches/state.hpp"

namespace dispatch {

/// What the history sums, per unit volume: mass, momentum (3), total, kinetic and magnetic energy.
constexpr int kIntegrands = 7;
using Integrands = State<double, kIntegrands>;

}  // namespace dispatch
