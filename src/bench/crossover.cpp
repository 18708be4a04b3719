// One core, all cores and the GPU against the size of the problem.
#include <fmt/format.h>
#include <omp.h>

#include "io/log.hpp"
#include "src/bench/report.hpp"
#include "src/bench/workload.hpp"

namespace dispatch::bench {
namespace {

constexpr double kCrossoverBudget = 0.03;

enum Processor { one_core, all_cores, gpu_resident, gpu_with_copies };
constexpr std::array<const char*, 4> kNames{"one core", "all cores", "GPU", "GPU with copies"};

Timing time_on_one_core(Workload& work) {
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  const Timing timing = work.time(kCrossoverBudget, SchedulerSettings{});
  omp_set_num_threads(threads);
  return timing;
}

/// Transfers at their cheapest: the whole state in one pinned copy each way, at every step.
Timing time_with_copies(Workload& work) {
  Engine& engine = work.engine();
  Device& device = engine.fields.device();
  const Stream& stream = work.stream();
  const PatchTable& table = engine.fields.table();
  Manifest manifest;
  for (int patch = 0; patch < work.patches(); ++patch) {
    manifest.add_whole_patch(0, patch, table.layout);
  }
  Buffer<Segment> segments(device);
  segments.upload(manifest.segments(), stream);
  const SegmentList starts{segments.data(), work.patches(), table.records, false};
  const SegmentList ends{segments.data(), work.patches(), table.records, true};

  const std::size_t bytes = table.layout.bytes(manifest.values());
  const Buffer<std::byte> packed(device, bytes);
  const Buffer<std::byte> host_start(device, bytes, Memory::pinned);
  const Buffer<std::byte> host_end(device, bytes, Memory::pinned);
  pack(stream, table, starts, packed.data());
  stream.copy(host_start.data(), packed.data(), bytes);
  const PatchList& all = engine.stepper.all_patches();
  return work.time(kCrossoverBudget, [&] {
    stream.copy(packed.data(), host_start.data(), bytes);
    unpack(stream, table, starts, packed.data());
    engine.scheduler.run(all, work.advance());
    pack(stream, table, ends, packed.data());
    stream.copy(host_end.data(), packed.data(), bytes);
  });
}

/// From which width on one curve stays below another.
std::string where_it_wins(const plot::Curve& challenger, const plot::Curve& holder) {
  std::size_t first = holder.points.size();
  while (first > 0 && challenger.points[first - 1].y < holder.points[first - 1].y) --first;
  return first == holder.points.size()
             ? fmt::format("not at width {}, the widest tried", holder.points.back().x)
             : fmt::format("from width {}", holder.points[first].x);
}

/// A curve for each Processor that there is, from a single patch up to `widest`.
std::vector<plot::Curve> scan(const Context& context, Report& report, const std::string& equations,
                              int widest) {
  Device host(DeviceChoice::cpu);
  std::vector<plot::Curve> curves(context.device.is_gpu() ? kNames.size()
                                                          : std::size_t{gpu_resident});
  for (int width = kPatch; width <= widest; width *= 2) {
    const auto add = [&](Processor processor, const Workload& work, const Timing& timing) {
      const double cost = work.ns_per_cell(timing.seconds);
      curves[processor].label = equations + ", " + kNames[processor];
      curves[processor].points.push_back({1.0 * width, cost});
      report.add({curves[processor].label, width, cost, timing.spread_percent, timing.repeats,
                  1e6 * timing.seconds});
    };
    Flow flow = flow_for(context, width);
    flow.equations = equations;
    Workload on_cpu(flow, host);
    add(one_core, on_cpu, time_on_one_core(on_cpu));
    add(all_cores, on_cpu, on_cpu.time(kCrossoverBudget, SchedulerSettings{}));
    if (!context.device.is_gpu()) continue;
    Workload on_gpu(flow, context.device);
    add(gpu_resident, on_gpu, on_gpu.time(kCrossoverBudget, SchedulerSettings{}));
    add(gpu_with_copies, on_gpu, time_with_copies(on_gpu));
  }
  return curves;
}

std::string verdict(const std::vector<plot::Curve>& curves) {
  if (curves.size() < kNames.size()) {
    return fmt::format("{}: faster than one core {}.\n", curves[all_cores].label,
                       where_it_wins(curves[all_cores], curves[one_core]));
  }
  std::string text;
  for (const Processor gpu : {gpu_resident, gpu_with_copies}) {
    text += fmt::format("{}: faster than one core {}; than all cores {}.\n", curves[gpu].label,
                        where_it_wins(curves[gpu], curves[one_core]),
                        where_it_wins(curves[gpu], curves[all_cores]));
  }
  return text;
}

}  // namespace

void crossover_study(const Context& context) {
  const Flow gas = flow_for(context, 128);
  const std::string subject =
      fmt::format("2D heat and 3D {}, {} precision", gas.equations, gas.precision);
  log::line(fmt::format("{}. All cores: {} threads on {}.", subject, omp_get_max_threads(),
                        Device(DeviceChoice::cpu).name()));
  log::line(context.device.is_gpu() ? "Only the rows that say so include copies."
                                    : "Skipped without a GPU: the GPU, with and without copies.");
  Report report("crossover", 22,
                {"case", "width", "ns_per_cell", "spread_pct", "repeats", "us_per_step"});
  plot::LineChart chart{"Problem size: " + subject, context.machine, "cells along an edge",
                        "ns per cell"};
  std::string verdicts;
  for (const auto& [equations, widest] :
       {std::pair<std::string, int>{"heat", 1024}, {gas.equations, gas.cells}}) {
    const auto curves =
        scan(context, report, equations, std::min(widest, context.cells.value_or(widest)));
    chart.curves.insert(chart.curves.end(), curves.begin(), curves.end());
    verdicts += verdict(curves);
  }
  report.save(context.directory, plot::draw(chart));
  verdicts.pop_back();
  log::line(verdicts);
}

}  // namespace dispatch::bench
