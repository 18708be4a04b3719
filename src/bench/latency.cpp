// What a launch costs when the kernel does next to nothing.
#include <fmt/format.h>

#include "io/log.hpp"
#include "src/bench/probes.hpp"
#include "src/bench/report.hpp"
#include "src/bench/study.hpp"
#include "src/bench/timing.hpp"

namespace dispatch::bench {
namespace {

constexpr double kLatencyBudget = 0.05;
constexpr int kChain = 1000;  ///< Launches in one sample.
constexpr double kShortKernel = 3e-6;

enum class Wait { each_time, at_the_end, for_a_graph };

struct Mode {
  const char* name;
  Wait wait;
  double published_us;  ///< For a kernel of 2.9 us on a V100.
};

constexpr std::array<Mode, 3> kModes{{{"synchronised", Wait::each_time, 9.6},
                                      {"asynchronous", Wait::at_the_end, 3.8},
                                      {"graph", Wait::for_a_graph, 3.4}}};

Timing time_kernels(const Device& device, double duration, Wait wait) {
  const Stream stream(device);
  const std::int64_t cycles = card_cycles(duration);
  const auto chain = [&] {
    for (int n = 0; n < kChain; ++n) {
      launch_delay(stream, cycles);
      if (wait == Wait::each_time) stream.synchronise();
    }
  };
  const Graph graph = wait == Wait::for_a_graph ? Graph(stream, chain) : Graph();
  return warm_up_and_repeat(kLatencyBudget, [&] {
    graph.empty() ? chain() : graph.launch(stream);
    stream.synchronise();
  });
}

void spin(double duration) {
  const Stopwatch stopwatch;
  while (stopwatch.seconds() < duration) {
  }
}

/// Each task depends on the one before, as the kernels of a stream do.
void run_task_chain(double duration, Wait wait) {
#pragma omp parallel default(shared)
#pragma omp single
  for (int n = 0; n < kChain; ++n) {
#pragma omp task default(shared) depend(inout : duration)
    if (duration > 0) spin(duration);
    if (wait == Wait::each_time) {
#pragma omp taskwait
    }
  }
}

Timing time_tasks(double duration, Wait wait) {
  return warm_up_and_repeat(kLatencyBudget, [&] { run_task_chain(duration, wait); });
}

}  // namespace

void latency_study(const Context& context) {
  const bool gpu = context.device.is_gpu();
  const char* const unit = gpu ? "kernel" : "task";
  log::line(
      fmt::format("Chains of {} {}s, without copies. ns_per_cell spreads one launch over a "
                  "patch of 16^3 cells.",
                  kChain, unit));
  log::line(gpu ? "Published: a kernel of 2.9 us on a V100."
                : "Skipped without a GPU: kernels and graphs. OpenMP tasks take their place.");
  Report report(
      "latency", 26,
      {"launch", "us_per_launch", "ns_per_cell", "spread_pct", "repeats", "published_us"});
  plot::BarChart chart{fmt::format("The cost of launching a {}", unit), context.machine,
                       "microseconds per launch", "published for 2.9 us on a V100"};
  for (const double duration : {0.0, kShortKernel}) {
    for (const Mode& mode : kModes) {
      if (!gpu && mode.wait == Wait::for_a_graph) continue;
      const Timing timing =
          gpu ? time_kernels(context.device, duration, mode.wait) : time_tasks(duration, mode.wait);
      const double us = 1e6 * timing.seconds / kChain;
      const auto published = gpu && duration > 0 ? std::optional(mode.published_us) : std::nullopt;
      const std::string name =
          fmt::format("{} {}, {}", duration > 0 ? "3 us" : "empty", unit, mode.name);
      report.add({name, us, 1e3 * us / (kPatch * kPatch * kPatch), timing.spread_percent,
                  timing.repeats, published});
      chart.bars.push_back({name, us, published});
    }
  }
  report.save(context.directory, plot::draw(chart));
}

}  // namespace dispatch::bench
