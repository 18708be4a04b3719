// The `output` section of a problem file.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/analysis_settings.hpp"

namespace dispatch {

/// A column of history.csv: the integral of a formula of the state.
struct HistorySum {
  std::string name;
  Formula integrand;
};

struct OutputSettings {
  std::filesystem::path directory;
  bool snapshots = true;
  std::optional<double> snapshot_interval;  ///< Without one: the first and the last.
  std::vector<int> snapshot_variables;      ///< Numbers among the solver's. If empty, all.
  bool single_snapshots = false;            ///< Otherwise they have the run's precision.
  std::int64_t history_steps = 10;
  std::vector<HistorySum> history_sums;
  std::vector<Analysis> analyses;
  bool checkpoints = true;
  double checkpoint_minutes = 30;
  std::optional<std::int64_t> checkpoint_steps;  ///< Replaces the minutes.
};

}  // namespace dispatch
