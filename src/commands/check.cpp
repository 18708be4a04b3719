#include "src/commands/check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "io/checkpoint/writer.hpp"
#include "io/log.hpp"
#include "io/quantities.hpp"
#include "io/snapshot/writer.hpp"
#include "patches/platform/ranks.hpp"
#include "src/run/progress.hpp"
#include "src/simulation.hpp"

namespace dispatch {
namespace {

void report(std::string_view label, std::string_view text) {
  log::line(fmt::format("{:<18}{}", fmt::format("{}:", label), text));
}

std::string exact_size_text(std::uint64_t bytes) {
  return fmt::format("{} ({} bytes)", size_text(bytes),
                     count_text(static_cast<std::int64_t>(bytes)));
}

std::int64_t rounded_up(double count) {
  return static_cast<std::int64_t>(std::clamp(std::ceil(count * (1 - 1e-11)), 0.0, 1e18));
}

std::int64_t rough_steps(const Problem& problem, double first_dt) {
  const std::int64_t steps = problem.end_time > 0 ? rounded_up(problem.end_time / first_dt) : 0;
  return std::min(steps, problem.max_steps.value_or(steps));
}

std::string snapshots_text(const Problem& problem, const Forecast& expected) {
  if (!problem.output.snapshots) return "none";
  const std::optional<double> interval = problem.output.snapshot_interval;
  const std::int64_t files = 1 + (interval ? rounded_up(problem.end_time / *interval) : 1);
  return fmt::format("{} of {}", count_text(files),
                     exact_size_text(snapshot_bytes(problem, expected.patches_per_level)));
}

void report_forecast(const Problem& problem, const Forecast& expected, int ranks, bool on_gpu) {
  const std::vector<std::int64_t>& per_level = expected.patches_per_level;
  const std::int64_t patches = std::reduce(per_level.begin(), per_level.end());
  report("problem", problem_text(problem));
  report("cells", count_text(patches * problem.domain.cells_per_patch()));
  report("patches",
         fmt::format("{}; per level {}", count_text(patches), fmt::join(per_level, " ")));
  report("ranks", fmt::format("{} on the {}", ranks, on_gpu ? "GPU" : "CPU"));
  report("patches per rank", "at most " + count_text(expected.most_patches_per_rank));
  report("memory per rank", exact_size_text(expected.memory_per_rank));
  report("snapshots", snapshots_text(problem, expected));
  report("checkpoint", exact_size_text(checkpoint_bytes(patches, expected.state_bytes)));
  report("first dt", fmt::format("{:.6g}", expected.first_dt));
  report("steps", fmt::format("about {}, if dt stays the same",
                              count_text(rough_steps(problem, expected.first_dt))));
  if (problem.refinement.levels > 0) log::line("These figures are for the initial mesh.");
}

}  // namespace

Status check_command(const CheckOptions& options) {
  // Every rank does the same, so that a launcher changes nothing but the cost.
  ranks::together([&] {
    const Problem problem = read_problem(options.problem_file, options.overrides);
    const bool on_gpu = options.device == DeviceChoice::gpu || Device(options.device).is_gpu();
    log_remarks(problem);
    report_forecast(problem, forecast(problem, options.ranks, on_gpu), options.ranks, on_gpu);
  });
  return Status::finished;
}

}  // namespace dispatch
