// The `output` section of a problem file.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "physics/formula/formula.hpp"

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
  std::int64_t history_steps = 10;
  std::vector<HistorySum> history_sums;
  bool checkpoints = true;
  double checkpoint_minutes = 30;
  std::optional<std::int64_t> checkpoint_steps;  ///< Replaces the minutes.
};

}  // namespace dispatch
