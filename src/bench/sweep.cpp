// The scheduler's settings against each other, and which to use on this device.
#include <fmt/format.h>

#include "io/log.hpp"
#include "src/bench/report.hpp"
#include "src/bench/workload.hpp"

namespace dispatch::bench {
namespace {

constexpr double kSweepBudget = 0.025;
constexpr double kGraphBudget = 0.1;
/// A cost within this factor of another is taken for equal.
constexpr double kTie = 1.02;

struct Trial {
  SchedulerSettings settings;
  double ns_per_cell = 0;
};

/// Of the fastest, the one with the fewest patches in flight, since each needs scratch memory.
SchedulerSettings leanest_of_fastest(std::vector<Trial> trials) {
  const double least = std::ranges::min(trials, {}, &Trial::ns_per_cell).ns_per_cell;
  std::erase_if(trials, [&](const Trial& trial) { return trial.ns_per_cell > kTie * least; });
  const auto in_flight = [](const Trial& trial) {
    return trial.settings.bunch * trial.settings.streams;
  };
  return std::ranges::min(trials, {}, in_flight).settings;
}

class Sweep {
 public:
  explicit Sweep(const Context& context)
      : context_(context),
        gpu_(context.device.is_gpu()),
        flow_(flow_for(context, context.cells_or(384, 64))),
        chart_{"Bunch size: " + flow_.text(), context.machine,
               gpu_ ? "patches per launch" : "most patches per task", "ns per cell"} {}

  void run() {
    log::line(flow_.text() + ". Lists are kept, as in a run, and no copies are included.");
    if (!gpu_) log::line("Skipped without a GPU: streams and graphs.");
    Report report("sweep", 5,
                  {"patch", "cells", "bunch", "streams", "graphs", "ns_per_cell", "spread_pct",
                   "repeats", "bandwidth_pct"});
    std::vector<std::pair<int, SchedulerSettings>> best;
    for (const int patch : {kPatch, 24, 32, 40}) best.emplace_back(patch, scan(report, patch));
    const bool graphs = gpu_ && graphs_pay(report, best.front().second);
    report.save(context_.directory, plot::draw(chart_));

    log::line("Recommended for " + context_.device.name() + ":");
    for (const auto& [patch, settings] : best) {
      const std::string rest =
          gpu_ ? fmt::format(", streams: {}, graphs: {}", settings.streams, graphs) : "";
      log::line(fmt::format("  scheduler: {{bunch: {}{}}}  # with mesh.patch: {}", settings.bunch,
                            rest, patch));
    }
  }

 private:
  double measure(Report& report, Workload& work, const SchedulerSettings& settings,
                 double budget) const {
    const Timing timing = work.time(budget, settings);
    const double cost = work.ns_per_cell(timing.seconds);
    report.add({work.flow().patch, work.flow().cells, settings.bunch,
                gpu_ ? Entry(settings.streams) : "", settings.graphs ? "true" : "false", cost,
                timing.spread_percent, timing.repeats,
                context_.bandwidth_percent(work.bytes_per_step(), timing.seconds)});
    return cost;
  }

  /// Tries each bunch size on each number of streams, and returns the best.
  SchedulerSettings scan(Report& report, int patch) {
    constexpr int kPlottedStreams = 4;  // For wider patches, or the plot would be a thicket.
    Workload work(flow_for(context_, flow_.cells, patch), context_.device);
    std::vector<Trial> trials;
    for (const int streams : gpu_ ? std::vector{1, 2, 4, 16} : std::vector{1}) {
      plot::Curve curve{fmt::format("{}^3 patches", patch)};
      if (gpu_) curve.label += fmt::format(", {} stream{}", streams, streams > 1 ? "s" : "");
      for (const int bunch : {1, 4, 16, 64, 128, 256, 512, 1024, 2048, 4096}) {
        const SchedulerSettings settings{bunch, streams, false};
        trials.push_back({settings, measure(report, work, settings, kSweepBudget)});
        curve.points.push_back({1.0 * bunch, trials.back().ns_per_cell});
        if (bunch >= work.patches()) break;  // Larger ones would be the same single launch.
      }
      if (!gpu_ || patch == kPatch || streams == kPlottedStreams) chart_.curves.push_back(curve);
    }
    return leanest_of_fastest(std::move(trials));
  }

  /// Judged on small meshes too, where launches are a larger part of a step.
  bool graphs_pay(Report& report, SchedulerSettings settings) const {
    std::vector<int> widths{64, 128, 256};
    std::erase_if(widths, [&](int cells) { return cells >= flow_.cells; });
    widths.push_back(flow_.cells);
    double product = 1;
    for (const int cells : widths) {
      Workload work(flow_for(context_, cells), context_.device);
      settings.graphs = false;
      product *= measure(report, work, settings, kGraphBudget);
      settings.graphs = true;
      product /= measure(report, work, settings, kGraphBudget);
    }
    const double gain = std::pow(product, 1.0 / static_cast<double>(widths.size()));
    log::line(
        fmt::format("Graphs run at {:.3f} times the speed of plain launches, in the "
                    "geometric mean over these meshes.",
                    gain));
    return gain > kTie;
  }

  const Context& context_;
  bool gpu_;
  Flow flow_;
  plot::LineChart chart_;
};

}  // namespace

void sweep_study(const Context& context) { Sweep(context).run(); }

}  // namespace dispatch::bench
