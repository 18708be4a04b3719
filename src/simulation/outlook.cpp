#include "src/simulation/outlook.hpp"

#include <cmath>

namespace dispatch {
namespace {

bool uses_time(const Formula& formula) { return formula.uses(Operation::time); }

/// From `time` to `span` later, at least every 1/32 of the time since 0. So a long first step in
/// quiet gas cannot pass over a pulse, and later steps look only at their two ends.
std::vector<double> sample_times(double time, double span) {
  constexpr double kSamplesOfAllTime = 32;
  const int intervals = static_cast<int>(std::ceil(kSamplesOfAllTime * span / (time + span)));
  std::vector<double> times;
  for (int n = 0; n <= intervals; ++n) times.push_back(time + span * n / intervals);
  return times;
}

/// Patches with different substeps disagree on the flux of momentum by the square of what gravity
/// adds to the velocity in one. So that must be a small share of the gas's speeds, and smaller on a
/// finer grid, or else the patch steps with the fastest. `pulls` is how fast gravity raises each
/// rate.
void keep_in_step(std::span<double> rates, double fastest, std::span<const double> present,
                  std::span<const double> pulls, const Problem& problem) {
  const double share =
      1 / std::sqrt(2.0 * static_cast<double>(std::ranges::max(problem.domain.cells)));
  for (std::size_t n = 0; n < rates.size(); ++n) {
    const double wanted = problem.cfl * pulls[n] / (share * present[n]);
    rates[n] = std::max(rates[n], std::min(fastest, wanted));
  }
}

}  // namespace

Outlook::Outlook(const Problem& problem, Engine& engine) : problem_(problem), engine_(engine) {
  for (const auto& sides : problem.surroundings.inflows) {
    for (const std::optional<Inflow>& inflow : sides) {
      if (!inflow) continue;
      inflows_vary_ |=
          uses_time(inflow->where) || std::ranges::any_of(inflow->variables, uses_time);
    }
  }
}

Outlook::Result Outlook::present(double own_fastest, Poll poll) {
  const bool local = problem_.stepping == Stepping::local;
  Result result{local ? within_reach(engine_.rates) : std::vector{own_fastest}, 0,
                std::numeric_limits<double>::infinity()};
  result.fastest = largest_rate(result.rates);
  poll.largest(result.fastest).take();
  if (!local) result.rates = {result.fastest};
  return result;
}

Outlook::Result Outlook::ahead(Result result, double time, double longest) {
  const bool may_speed_up = inflows_vary_ || any_package(Foresight::gains) ||
                            any_package(Foresight::rates) || any_package(Foresight::pull);
  if (!(longest > 0)) return result;
  const std::vector<double> present = result.rates;
  keep_least_rates(result, time);
  if (!may_speed_up) return result;
  const std::vector<double> least = result.rates;
  const bool local = problem_.stepping == Stepping::local;
  const std::vector<double>& now = local ? engine_.rates : present;
  const auto stable_step = [&] {
    return std::ldexp(problem_.cfl / result.fastest, problem_.step_depth());
  };
  std::vector<double> pulls(present.size());
  // What lies far ahead must not shorten the steps now, so the view narrows until it fits the step.
  for (double span = std::min(longest, stable_step());; span /= 2) {
    const Foreseen found = foresee(now, time, span, result);
    const std::vector<double> foreseen = within_reach(found.all);
    const std::vector<double> lagging =
        any_package(Foresight::pull) ? within_reach(found.without_pulls) : foreseen;
    for (std::size_t n = 0; n < present.size(); ++n) {
      result.rates[n] = std::max(
          least[n], allow_for_growth(present[n], foreseen[n], lagging[n], span, problem_.cfl));
      pulls[n] = (foreseen[n] - lagging[n]) / span;
    }
    result.fastest = largest_rate(result.rates);
    if (local) Poll().largest(result.fastest).take();
    if (stable_step() >= span / 2 || time + span / 2 == time) break;
    result.longest_step = span / 2;
  }
  if (any_package(Foresight::pull) && local) {
    keep_in_step(result.rates, result.fastest, present, pulls, problem_);
  }
  engine_.set_time(time);
  return result;
}

void Outlook::keep_least_rates(Result& result, double time) {
  for (const auto& package : engine_.packages) {
    if (!package->has_least_rates()) continue;
    const Rates least = rates_from(
        sample({&time, 1}, [&](const Job& job) { package->write_least_rates(job, problem_.cfl); }));
    std::ranges::transform(result.rates, least.values, result.rates.begin(), std::ranges::max);
    result.fastest = std::max(result.fastest, least.largest);
    engine_.set_time(time);
  }
}

Outlook::Foreseen Outlook::foresee(const std::vector<double>& now, double time, double span,
                                   Result& result) {
  const std::vector<double> all_times = sample_times(time, span);
  const auto times = [&](bool varies) {
    return std::span(all_times).first(varies ? all_times.size() : 1);
  };
  std::vector<double> rates = now;
  result.growth = 0;
  const auto add = [&](const Rates& gains, double factor) {
    result.growth += factor / span * gains.on_root_grid;
    std::ranges::transform(rates, gains.values, rates.begin(),
                           [&](double rate, double gain) { return rate + factor * gain; });
  };

  for (const auto& package : engine_.packages) {
    if (package->foresight() == Foresight::gains || package->foresight() == Foresight::rates) {
      add(gains_from(*package, now, times(package->varies_in_time()), span), 1);
    }
  }
  if (inflows_vary_) {
    // The present rates include the inflows as they are now.
    const Rates entering = rates_from(sample(times(true).subspan(1), [&](const Job& job) {
      engine_.solver->measure_inflows(job, Moment::start);
    }));
    result.inflow_rate = entering.on_root_grid;
    std::ranges::transform(rates, entering.values, rates.begin(), std::ranges::max);
  }
  const std::vector<double> without_pulls = rates;
  for (const auto& package : engine_.packages) {
    if (package->foresight() != Foresight::pull) continue;
    add(pull_of(*package, times(package->varies_in_time())), span);
  }
  return {rates, without_pulls};
}

std::vector<double> Outlook::sample(std::span<const double> times,
                                    const std::function<void(const Job&)>& launch) {
  std::vector<double> largest(engine_.rates.size());
  for (const double time : times) {
    engine_.set_time(time);
    launch(engine_.job_for_all());
    // What is not finite is left for the step itself to meet, which can name the cause.
    std::ranges::transform(
        largest, engine_.written_rates(), largest.begin(),
        [](double a, double b) { return std::isfinite(b) ? std::max(a, b) : a; });
  }
  return largest;
}

Outlook::Rates Outlook::gains_from(const Package& package, std::span<const double> now,
                                   std::span<const double> times, double span) {
  // `allow_for_growth` disregards a gain of twice this share, so the bound will do for the gain.
  constexpr double kNegligible = 1.0 / 32;
  const double bound = package.fastest_growth() * span;
  const bool global = problem_.stepping == Stepping::global;
  if (global && problem_.refinement.levels == 0 && bound < kNegligible * now[0]) {
    return {{bound}, bound, bound};
  }
  std::vector<double> gains =
      sample(times, [&](const Job& job) { package.foresee(job, *engine_.solver, span); });
  if (package.foresight() == Foresight::rates) {
    const std::vector<double> after = global ? rates_from(gains).values : gains;
    for (std::size_t patch = 0; patch < gains.size(); ++patch) {
      const std::size_t n = global ? 0 : patch;
      gains[patch] = std::max(0.0, after[n] - now[n]);
    }
  }
  return rates_from(gains);
}

const Outlook::Rates& Outlook::pull_of(const Package& package, std::span<const double> times) {
  Pull& pull = pulls_[&package];
  if (package.varies_in_time() || package.follows_gas() ||
      pull.version != engine_.fields.version()) {
    pull = {rates_from(
                sample(times, [&](const Job& job) { package.foresee(job, *engine_.solver, 0); })),
            engine_.fields.version()};
  }
  return pull.rates;
}

bool Outlook::any_package(Foresight kind) const {
  return std::ranges::count(engine_.packages, kind, &Package::foresight) > 0;
}

Outlook::Rates Outlook::rates_from(std::span<const double> values) const {
  double largest = largest_rate(values), on_root_grid = engine_.largest_on_root_grid(values);
  Poll().largest(largest).largest(on_root_grid).take();
  if (problem_.stepping == Stepping::global) return {{largest}, on_root_grid, largest};
  return {{values.begin(), values.end()}, on_root_grid, largest};
}

std::vector<double> Outlook::within_reach(std::vector<double> rates) const {
  if (problem_.stepping == Stepping::global) return rates;
  return rates_within_reach(engine_.fields.mesh(), rates, engine_.solver->rate_order());
}

}  // namespace dispatch
