// The `output` section of a problem file.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/analysis_settings.hpp"
#include "io/intervals.hpp"
#include "scheduler/clock.hpp"

namespace dispatch {

/// A column of history.csv: the integral of a formula of the state.
struct HistorySum {
  std::string name;
  Formula integrand;
  Dimension dimension{};  ///< Of the integrand.
};

/// Another: its least or largest value.
struct HistoryExtreme {
  std::string name;
  Formula maximised;  ///< For a minimum, its negative.
  bool is_minimum = false;
  Dimension dimension{};
};

/// A dataset of snapshots that the solver does not store.
struct SnapshotFormula {
  std::string name;
  Formula value;
  Dimension dimension{};
};

/// The temperature has FLASH's name.
inline std::string dataset_of(const std::string& name) {
  return name == "temperature" ? "temp" : name;
}

struct OutputSettings {
  std::filesystem::path directory;
  bool snapshots = true;
  std::optional<double> snapshot_interval;  ///< Without one: the first and the last.
  std::vector<int> snapshot_variables;      ///< Numbers among the solver's.
  std::vector<SnapshotFormula> snapshot_formulas;
  bool single_snapshots = false;  ///< Otherwise they have the run's precision.
  std::int64_t history_steps = 10;
  std::optional<double> history_interval;
  std::vector<HistorySum> history_sums;
  std::vector<HistoryExtreme> history_extremes;
  std::vector<Analysis> analyses;
  bool checkpoints = true;
  double checkpoint_minutes = 30;
  std::optional<std::int64_t> checkpoint_steps;  ///< Replaces the minutes.

  /// Whether the step that has just ended gets a row of the history even if the run goes on.
  bool has_regular_row(const Clock& clock) const {
    if (clock.step % history_steps == 0) return true;
    return history_interval &&
           has_reached(clock.time, next_multiple(clock.time - clock.dt, *history_interval));
  }
};

}  // namespace dispatch
