#include "scheduler/step_choice.hpp"

#include <cmath>

#include "patches/mesh/settle.hpp"
#include "patches/platform/ranks.hpp"

namespace dispatch {
namespace {

/// Relative differences below this are taken for rounding.
constexpr double kRounding = 1e-9;

/// How many times a tick can be doubled before it exceeds the stable step of `rate`.
int doublings(double rate, double cfl, double tick_dt, int depth) {
  const double reach = rate * tick_dt;
  int count = 0;
  for (int time_bin = 1; time_bin <= depth; ++time_bin)
    count += reach * (1 << time_bin) <= (1 + kRounding) * cfl;
  return count;
}

}  // namespace

double largest_rate(std::span<const double> rates) {
  double largest = 0;
  const double* values = rates.data();
#pragma omp parallel for simd reduction(max                     \
                                        : largest) if (parallel \
                                                       : rates.size() > kRatesWorthThreads)
  for (std::size_t n = 0; n < rates.size(); ++n)
    largest = values[n] > largest ? values[n] : largest;
  return largest;
}

int deepest_step(const Domain& domain) {
  // In 3D each axis takes only a part of the Courant number.
  const int crossing = domain.dimensions == 3 ? 2 * domain.patch : domain.patch;
  return std::min(kLongestTimeBin, std::ilogb(crossing));
}

StepPlan fit_to(StepPlan plan, double remaining) {
  // Where no signal moves, the tick is infinite.
  const double ticks = std::max(1.0, std::ceil(remaining / plan.tick_dt * (1 - kRounding)));
  if (ticks > 2 * plan.ticks()) return plan;
  return {remaining / ticks, std::min(plan.depth, std::ilogb(ticks))};
}

StepPlan limit_to(StepPlan plan, double longest) {
  if (plan.length() <= longest) return plan;
  while (plan.depth > 0 && std::ldexp(plan.tick_dt, plan.depth - 1) >= longest) --plan.depth;
  return {std::ldexp(longest, -plan.depth), plan.depth};
}

double allow_for_growth(double present, double foreseen, double lagging, double span, double cfl) {
  if (!(foreseen > present)) return present;
  // At this rate, a substep's Courant number grows by `share` of cfl.
  const auto gaining = [&](double rate, double share) {
    return std::sqrt(cfl * std::max(0.0, rate - present) / (share * span));
  };
  return std::max({present, foreseen * cfl / courant_limit(cfl), gaining(foreseen, 1.0 / 4),
                   gaining(lagging, 1.0 / 16)});
}

void advance_clock(Clock& clock, double length, double until) {
  // Kahan's sum: a million equal steps add up to their product.
  const double addend = length + clock.time_error;
  const double time = clock.time + addend;
  clock.time_error = addend - (time - clock.time);
  clock.time = time;
  clock.dt = length;
  ++clock.step;
  if (until - time <= kRounding * length) {
    clock.time = until;
    clock.time_error = 0;
  }
}

std::vector<double> rates_within_reach(const Mesh& mesh, std::span<const double> rates,
                                       int rate_order) {
  // Rates as they would be on the root grid can be compared across levels.
  const auto factor = [&](int patch) {
    return static_cast<double>(std::int64_t{1} << rate_order * mesh.level(patch));
  };
  std::vector<double> root_rates(mesh.own_count());
  for (int patch = 0; patch < mesh.own_count(); ++patch)
    root_rates[patch] = rates[patch] / factor(patch);
  mesh.share(root_rates);

  std::vector<double> reachable(mesh.own_count());
#pragma omp parallel for if (mesh.own_count() > kPatchesWorthThreads)
  for (int patch = 0; patch < mesh.own_count(); ++patch) {
    double fastest = root_rates[patch];
    mesh.for_neighbours(patch, [&](int other) { fastest = std::max(fastest, root_rates[other]); });
    reachable[patch] = fastest * factor(patch);
  }
  return reachable;
}

double cheapest_tick(std::span<const double> rates, double fastest, double cfl, int depth) {
  constexpr int kCandidates = 8;
  std::array<double, kCandidates> ticks{};
  std::array<std::int64_t, kCandidates> updates{};
#pragma omp parallel for if (rates.size() > kPatchesWorthThreads)
  for (int n = 0; n < kCandidates; ++n) {
    const double tick = cfl / fastest * (1 - 0.5 * n / kCandidates);
    std::int64_t count = 0;
    for (const double rate : rates) count += 1 << (depth - doublings(rate, cfl, tick, depth));
    ticks[n] = tick;
    updates[n] = count;
  }
  ranks::reduce<std::int64_t>(updates, ranks::Reduction::sum);
  int best = 0;
  const auto cost = [&](int n) { return static_cast<double>(updates[n]) / ticks[n]; };
  for (int n = 1; n < kCandidates; ++n) {
    if (cost(n) < cost(best)) best = n;
  }
  return ticks[best];
}

TimeBins choose_time_bins(const Mesh& mesh, std::span<const PatchRecord> records,
                          std::span<const double> rates, double cfl, const StepPlan& plan) {
  std::vector<std::int8_t> halvings(mesh.own_count());  // Of the whole step.
  for (int patch = 0; patch < mesh.own_count(); ++patch) {
    halvings[patch] = static_cast<std::int8_t>(
        plan.depth - doublings(rates[patch], cfl, plan.tick_dt, plan.depth));
  }
  const auto least = [&](int patch, int other) {
    return halvings[other] - (mesh.level(other) < mesh.level(patch) ? 0 : 1);
  };
  TimeBins bins;
  raise_until_met(mesh, halvings, least, [&](Poll poll) {
    bins.of_patch = halvings;
    for (std::int8_t& entry : bins.of_patch) entry = static_cast<std::int8_t>(plan.depth - entry);
    std::int64_t changes = !std::ranges::equal(records, bins.of_patch, {}, &PatchRecord::time_bin);
    bins.loads.count(std::span(bins.of_patch).first(mesh.own_count()), plan.depth + 1, poll);
    poll.sum(changes).take();
    bins.changed = changes > 0;
  });
  return bins;
}

}  // namespace dispatch
