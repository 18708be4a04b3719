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
    double longest_step = 0;  ///< Nothing is known of what comes later.
    /// On the root grid: how fast sources raise any rate, and the fastest rate of an inflow.
    double growth = 0, inflow_rate = 0;
  };

  Outlook(const Problem& problem, Engine& engine);

  /// Collective, between steps. For a step from `time` that may last `longest`.
  Result ahead(double time, double longest);

 private:
  /// What the rates would be after some time, for each own patch.
  struct Foreseen {
    std::vector<double> all, without_pulls;
  };

  Foreseen foresee(double time, double span, Result& result);
  /// The largest that `launch` writes to each patch's rate, at `times` in turn.
  std::vector<double> sample(std::span<const double> times,
                             const std::function<void(const Job&)>& launch);
  /// The most by which a package would raise each rate. `times` has all at which it may differ.
  std::vector<double> gains_from(const Package& package, std::span<const double> times,
                                 double span);
  const std::vector<double>& pull_of(const Package& package, std::span<const double> times);
  bool any_package(Foresight kind) const;
  /// With global steps all patches get the largest value, so that their size cannot matter.
  std::vector<double> shared(std::vector<double> values) const;
  std::vector<double> within_reach(std::span<const double> rates) const;

  const Problem& problem_;
  Engine& engine_;
  struct Pull {
    std::vector<double> values;
    std::int64_t version = -1;  ///< Of the fields.
  };

  bool inflows_vary_ = false;
  std::map<const Package*, Pull> pulls_;
};

}  // namespace dispatch
