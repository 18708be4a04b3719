// The two JSON files of a run: its summary, and the series of its snapshots.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/file_units.hpp"
#include "patches/platform/error.hpp"
#include "scheduler/clock.hpp"

namespace dispatch {

/// Wall time since step 0, over all restarts.
struct RunSeconds {
  double stepping = 0;  ///< All but set-up and writing.
  double writing = 0;   ///< For which files held up the steps.
  std::map<std::string, double> by_phase;
  double slowest_checkpoint = 0;
};

/// For how long one kind of output has held up the steps.
struct OutputCost {
  std::int64_t count = 0;
  double seconds = 0, longest = 0;
};
using OutputCosts = std::map<std::string, OutputCost>;

struct Summary {
  Status status = Status::finished;
  std::string message;  ///< Why the run ended early.
  std::vector<std::string> warnings;
  std::string name;
  std::optional<Units> units;
  std::vector<FileUnits> files;
  PhaseDiagramNames histograms;
  Clock clock;
  double setup_seconds = 0;
  RunSeconds seconds;
  OutputCosts output_costs;
  std::size_t peak_memory_bytes = 0;
  bool on_gpu = false;
  std::string device_name;
  int ranks = 1;
  int threads = 1;
  std::vector<std::int64_t> patches_per_level, patches_per_step_class;

  double ns_per_cell_update() const {
    return clock.cell_updates > 0 ? 1e9 * seconds.stepping / clock.cell_updates : 0;
  }
};

std::string summary_json(const Summary& summary);
/// The time and step at which a run finished. Nothing if `json` is no summary of a finished run.
std::optional<Clock> finishing_clock(const std::string& json);
/// In seconds, over all jobs of a run. 0 if `json` does not say.
double slowest_checkpoint_in(const std::string& json);

struct SeriesEntry {
  std::string file;
  double time = 0;
};

std::string series_json(std::span<const SeriesEntry> entries);
/// How that text ends, and what takes the place of its end to add an entry.
constexpr std::string_view kSeriesEnd = "\n  ]\n}\n";
std::string series_continuation(const SeriesEntry& entry);

}  // namespace dispatch
