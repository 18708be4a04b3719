// The same step, fed to the device in different ways.
#include <fmt/format.h>
#include <omp.h>

#include <exception>

#include "io/log.hpp"
#include "src/bench/probes.hpp"
#include "src/bench/report.hpp"
#include "src/bench/workload.hpp"

namespace dispatch::bench {
namespace {

constexpr double kLaunchBudget = 0.15;
constexpr int kWidePatch = 40;

enum class Launcher { single_kernel, designated_thread, every_thread };

struct Strategy {
  std::string name;
  Launcher launcher;
  int bunch;
  int streams;  ///< If every thread launches, there is a thread for each.
  /// By the author of the DISPATCH mini-app: H100, hydro, single precision, 512^3 cells.
  std::optional<double> published = {};
};

/// The first is what the others are compared with.
std::vector<Strategy> strategies(const Workload& work) {
  using enum Launcher;
  const bool gpu = work.stream().is_gpu();
  const int threads = omp_get_max_threads();
  const int streams = SchedulerSettings{}.streams;
  if (work.flow().patch == kWidePatch) {
    return {{gpu ? "kernel per 40^3 patch, one thread" : "task per 40^3 patch", designated_thread,
             1, 16, 0.28},
            {gpu ? "kernel per 40^3 patch, 16 threads" : "40^3 patches, dealt to threads",
             every_thread, 1, gpu ? 16 : threads, 0.40}};
  }
  const std::string designated = gpu ? "designated thread" : "as tasks";
  const std::string every = gpu ? "every thread" : "dealt to threads";
  return {
      {gpu ? "single kernel" : "single loop, one thread", single_kernel, work.patches(), 1, 0.19},
      {gpu ? "kernel per 16^3 patch" : "task per 16^3 patch", designated_thread, 1, 128, 3},
      {"bunches of 256, " + designated, designated_thread, 256, streams, 0.25},
      {"bunches of 256, " + every, every_thread, 256, threads},
      {"bunches of 512, " + designated, designated_thread, 512, streams, 0.20},
      {"bunches of 512, " + every, every_thread, 512, threads}};
}

/// What the scheduler avoids: each thread launches its share of the bunches on a stream of its own.
void launch_from_threads(const Workload& work, const std::vector<Stream>& lanes, const Bunch& all,
                         int bunch) {
  const Stream& main = work.stream();
  const int threads = static_cast<int>(lanes.size());
  const int card = main.is_gpu() ? current_card() : 0;
  std::vector<std::exception_ptr> failures(threads);  // None may leave a parallel region.
  main.mark();
#pragma omp parallel for num_threads(threads) schedule(static, 1)
  for (int lane = 0; lane < threads; ++lane) {
    try {
      if (main.is_gpu()) use_card(card);
      lanes[lane].wait_for_mark(main);
      for (int first = lane * bunch; first < all.count; first += threads * bunch) {
        work.advance()(lanes[lane], {all.patches + first, std::min(bunch, all.count - first)});
      }
    } catch (...) {
      failures[lane] = std::current_exception();
    }
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  for (const Stream& lane : lanes) main.wait_for(lane);
}

Timing time_launches(Workload& work, const Strategy& strategy) {
  if (strategy.launcher == Launcher::single_kernel) {
    const Job job = work.engine().job_for_all();
    return work.time(kLaunchBudget, [&] { work.engine().solver->integrator().advance(job); });
  }
  Device& device = work.engine().fields.device();
  Scheduler scheduler(device, work.stream(), {strategy.bunch, strategy.streams, false});
  PatchList list(device);
  std::vector<Stream> lanes;
  if (strategy.launcher == Launcher::every_thread) {
    for (int n = 0; n < strategy.streams; ++n) lanes.emplace_back(device);
  }
  return work.time(kLaunchBudget, [&] {
    work.gather_all(scheduler, list);
    if (lanes.empty()) return scheduler.run(list, work.advance());
    launch_from_threads(work, lanes, list.whole(), strategy.bunch);
  });
}

/// A graph holds kernels and their order on each stream, and nothing of who launched them.
Timing time_replay(Workload& work, const Strategy& strategy) {
  return work.time(kLaunchBudget, SchedulerSettings{strategy.bunch, strategy.streams, true});
}

}  // namespace

void launch_study(const Context& context) {
  const bool gpu = context.device.is_gpu();
  const Flow flow = flow_for(context, context.cells_or(512, 64));
  const bool comparable = context.device.name().find("H100") != std::string::npos &&
                          flow.equations == "hydro" && flow.precision == "single";
  log::line(flow.text() + ". The state is resident: no copies of it are included.");
  log::line(gpu ? "Tasks gather and upload the list of patches at every step, except for the "
                  "single kernel and graphs."
                : "Tasks gather the list of patches at every step, except for the single loop.\n"
                  "Skipped without a GPU: streams and graphs.");
  if (comparable) log::line("Published: the DISPATCH mini-app on an H100, at 512^3 cells.");
  Report report("launch", 41,
                {"strategy", "cells", "streams", "ns_per_cell", "spread_pct", "repeats",
                 "vs_single", "bandwidth_pct", "published"});
  plot::BarChart chart{"Ways to launch a step: " + flow.text(), context.machine, "ns per cell",
                       "published for the DISPATCH mini-app"};
  for (const int patch : {kPatch, kWidePatch}) {
    Workload work(flow_for(context, flow.cells, patch), context.device);
    for (const Strategy& strategy : strategies(work)) {
      const auto add = [&](const std::string& name, const Timing& timing,
                           std::optional<double> published) {
        const double cost = work.ns_per_cell(timing.seconds);
        chart.bars.push_back({name, cost, published});
        report.add({name, work.flow().cells, gpu ? Entry(strategy.streams) : "", cost,
                    timing.spread_percent, timing.repeats, cost / chart.bars.front().value,
                    context.bandwidth_percent(work.bytes_per_step(), timing.seconds), published});
      };
      add(strategy.name, time_launches(work, strategy),
          comparable ? strategy.published : std::nullopt);
      if (gpu) add(strategy.name + ", graph", time_replay(work, strategy), {});
    }
  }
  report.save(context.directory, plot::draw(chart));
}

}  // namespace dispatch::bench
