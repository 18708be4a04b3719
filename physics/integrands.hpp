#pragma once

#include "patches/state.hpp"

namespace dispatch {

/// What the history sums, per unit volume: mass, momentum (3), total, kinetic and magnetic energy.
constexpr int kIntegrands = 7;
constexpr int kMassIntegrand = 0;
constexpr int kEnergyIntegrand = 4;
using Integrands = State<double, kIntegrands>;

template <class Real, int Size>
HOST_DEVICE State<double, Size> in_double(const State<Real, Size>& state) {
  return State<double, Size>::from([&](int n) { return state[n]; });
}

}  // namespace dispatch
