// The signal speeds at the start of a step do not say how long it may be: in cold gas at rest they
// are near 0, whatever gravity, heating or an inflow are about to do. This looks ahead.
#pragma once

#include "src/simulation/engine.hpp"

namespace dispatch {

class Outlook {
 public:
  struct Result {
    /// To plan with: one for each own patch with local steps, and otherwise a single one.
    std::vector<double> rates;
    double fastest = 0;       ///< Of those on all ranks.
    double longest_step = 0;  ///< Nothing is known of what comes later.
    /// On the root grid: how fast sources raise any rate, and the fastest rate of an inflow.
    double growth = 0, inflow_rate = 0;
  };

  Outlook(const Problem& problem, Engine& engine);

  /// Collective, between steps. The result if nothing speeds up, given the largest of this rank's
  /// rates. `poll` is taken with it.
  Result present(double own_fastest, Poll poll);
  /// Collective. From that, the one for a step from `time` that may last `longest`.
  Result ahead(Result result, double time, double longest);

 private:
  /// With global steps, one value stands for all patches, so that their size cannot matter.
  struct Rates {
    std::vector<double> values;
    double on_root_grid = 0, largest = 0;  ///< The largest of all ranks, each.
  };
  /// What the rates would be after some time.
  struct Foreseen {
    std::vector<double> all, without_pulls;
  };
  struct Pull {
    Rates rates;
    std::int64_t version = -1;  ///< Of the fields.
  };

  void keep_least_rates(Result& result, double time);
  Foreseen foresee(const std::vector<double>& now, double time, double span, Result& result);
  /// The largest that `launch` writes to each patch's rate, at `times` in turn.
  std::vector<double> sample(std::span<const double> times,
                             const std::function<void(const Job&)>& launch);
  /// The most by which a package would raise each rate. `times` has all at which it may differ.
  Rates gains_from(const Package& package, std::span<const double> now,
                   std::span<const double> times, double span);
  const Rates& pull_of(const Package& package, std::span<const double> times);
  bool any_package(Foresight kind) const;
  /// From one value for each own patch.
  Rates rates_from(std::span<const double> values) const;
  std::vector<double> within_reach(std::vector<double> rates) const;

  const Problem& problem_;
  Engine& engine_;
  bool inflows_vary_ = false;
  std::map<const Package*, Pull> pulls_;
};

}  // namespace dispatch
