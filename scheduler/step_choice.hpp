// How long the next step is, and into how many substeps each patch divides it.
#pragma once

#include "patches/mesh/partition.hpp"
#include "scheduler/clock.hpp"

namespace dispatch {

/// Substeps are chosen once a step. It is cut short when speeds have outgrown them by this much.
constexpr double kCourantSlack = 1.25;

struct StepPlan {
  double tick_dt = 0;
  int depth = 0;  ///< The step is 2^depth ticks.

  int ticks() const { return 1 << depth; }
  double length() const { return tick_dt * ticks(); }
};

inline double courant_limit(double cfl) { return std::min(1.0, kCourantSlack * cfl); }

/// Below this many rates, one thread passes over them sooner than several can be woken.
constexpr std::size_t kRatesWorthThreads = 8192;

/// 0 if there are none. No rate is NaN.
double largest_rate(std::span<const double> rates);

/// The most ticks, as a power of two, in which signals do not cross a whole patch.
int deepest_step(const Domain& domain);

/// Shortens a plan that would come near `remaining`, so that this step or the next few, with equal
/// ticks, end exactly there.
StepPlan fit_to(StepPlan plan, double remaining);

/// Shortens a plan to `longest`, with as few ticks as it can.
StepPlan limit_to(StepPlan plan, double longest);

/// The rate to plan with, for a patch whose rate will grow from `present` to `foreseen` in `span`.
/// Its substeps then stay stable throughout, and none gains more than a small share of `cfl` from
/// the growth to `lagging`: that by sources which are of first order in time.
double allow_for_growth(double present, double foreseen, double lagging, double span, double cfl);

/// Moves the clock on by `length`, and onto `until` exactly if only rounding is left.
void advance_clock(Clock& clock, double length, double until);

/// The rate that each own patch must allow for: its own, or that of a neighbour's gas on its grid.
/// With the neighbouring ranks. `rates` has one entry for each own patch.
std::vector<double> rates_within_reach(const Mesh& mesh, std::span<const double> rates,
                                       int rate_order);

/// Collective. The tick, between half the shortest stable step and all of it, that takes the fewest
/// updates per unit time: a power-of-two ladder that starts at the very fastest patch may round
/// most others down by nearly half. `fastest` is the largest of all ranks' rates.
double cheapest_tick(std::span<const double> rates, double fastest, double cfl, int depth);

/// Each patch's substep, as a power of two of the tick.
struct TimeBins {
  std::vector<std::int8_t> of_patch;  ///< Ghost patches included.
  Loads loads;
  bool changed = false;  ///< On any rank, from those in the records.
};

/// Collective. Neighbours differ by one at most, and no patch steps longer than a coarser
/// neighbour.
TimeBins choose_time_bins(const Mesh& mesh, std::span<const PatchRecord> records,
                          std::span<const double> rates, double cfl, const StepPlan& plan);

}  // namespace dispatch
