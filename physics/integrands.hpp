#pragma once

#include "patches/platform/exact_sum.hpp"
#include "patches/state.hpp"

namespace dispatch {

/// What the history sums, per unit volume: mass, momentum (3), total, kinetic and magnetic energy.
constexpr int kIntegrands = 7;
constexpr int kMassIntegrand = 0;
constexpr int kEnergyIntegrand = 4;
using Integrands = State<double, kIntegrands>;

struct FieldExtremes {
  double divergence = 0;  ///< The largest |div B| dx.
  double field = 0;       ///< The largest |B|.
};

template <class Real, int Size>
HOST_DEVICE State<double, Size> in_double(const State<Real, Size>& state) {
  return State<double, Size>::from([&](int n) { return state[n]; });
}

/// Adds to `sums` what the threads of a team have summed in cells of one volume. All of them call
/// it.
template <int Size>
HOST_DEVICE void add_over_team(const Team& team, const State<double, Size>& own, double volume,
                               ExactSum* sums) {
  const auto totals = State<double, Size>::from([&](int n) { return team.sum(own[n]); });
  for (int n = team.lane; n < Size; n += team.size) {
    if (totals.pick(n) != 0) sums[n].add_atomically(volume * totals.pick(n));
  }
}

}  // namespace dispatch
