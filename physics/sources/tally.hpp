// The books that are kept for each source.
#pragma once

#include "physics/integrands.hpp"
#include "physics/numerics/cfl_rate.hpp"

namespace dispatch {

/// What the kernels have found since it was last collected.
struct SourceTally {
  std::array<ExactSum, 2> added;  ///< Mass and energy.
  std::int64_t limited_cells = 0;
  double made_speed = 0;      ///< The largest signal speed that it has raised notably.
  double fastest_growth = 0;  ///< Of any rate, per unit time.
};

/// One thread's share of that, in one patch.
template <class Real>
class CellChanges {
 public:
  HOST_DEVICE void add(const State<double, 2>& gained, bool is_limited, Real rate_before,
                       Real rate) {
    constexpr Real kNotableFactor = 1.25;
    added_ = added_ + gained;
    limited_ += is_limited ? 1 : 0;
    rate_ = max(rate_, rate);
    gain_ = max(gain_, rate - rate_before);
    if (rate > kNotableFactor * rate_before) made_rate_ = max(made_rate_, rate);
  }

  /// All threads call it. `dt` is 0 for an event. If it `measures`, it raises the table's rate.
  HOST_DEVICE void tally(const PatchTable& table, int patch, double dt, bool measures,
                         const Team& team, SourceTally& tally) const {
    if (!team.any(rate_ > 0)) return;
    const PatchRecord& record = table.records[patch];
    add_over_team(team, added_, table.cell_volume(record), tally.added.data());
    if (limited_ > 0) {
      count_up(&tally.limited_cells, limited_);
      count_up(&table.tally->fallbacks, limited_);
    }
    if (measures) raise_to(&table.rates[patch], rate_, team);
    const auto inverse_dx = inverse_dx_of<double>(table, record);
    const auto raise = [&](double& largest, double value) {
      raise_to(&largest, std::isfinite(value) && value > largest ? value : 0, team);
    };
    raise(tally.made_speed, made_rate_ / (inverse_dx[0] + inverse_dx[1] + inverse_dx[2]));
    if (dt > 0) raise(tally.fastest_growth, gain_ / dt);
  }

 private:
  State<double, 2> added_{};
  int limited_ = 0;
  Real rate_ = 0, gain_ = 0, made_rate_ = 0;
};

}  // namespace dispatch
