// What messages between ranks add to a step, and what it takes to plan them for a very large run.
#include <fmt/core.h>
#include <sys/resource.h>

#include "io/log.hpp"
#include "io/quantities.hpp"
#include "patches/mesh/partition.hpp"
#include "src/bench/report.hpp"
#include "src/bench/workload.hpp"

namespace dispatch::bench {
namespace {

constexpr double kHaloBudget = 0.3;

Route start_state_route(const Mesh& mesh, std::span<const PatchRecord> records,
                        const Layout& layout) {
  return halo_route(mesh, records, layout, false, Payload::start_state, 0);
}

/// Does what one rank of a very large run does before its first step, short of holding fields.
/// A run does that once, so it is timed once, cold.
void time_planning(Report& report, plot::BarChart& chart) {
  constexpr int kRanks = 4096;
  constexpr int kWidth = 216 * kPatch;  // The least cube of 10^7 patches.
  const Domain domain{.dimensions = 3, .patch = kPatch, .cells = {kWidth, kWidth, kWidth}};
  const Stopwatch stopwatch;
  const auto tree = std::make_shared<Tree>(domain);
  const Mesh mesh(tree, partition(tree->size(), kRanks), kRanks / 2);
  std::vector<PatchRecord> records(mesh.count());
  for (int patch = 0; patch < mesh.count(); ++patch) records[patch].key = mesh.key(patch);
  const Route route = start_state_route(mesh, records, {Precision::float32, 3, kPatch, 5});
  const double seconds = stopwatch.seconds();

  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const double own_cells = 1.0 * mesh.own_count() * domain.cells_per_patch();
  report.add({"planning, once", 1e3 * seconds, 1e9 * seconds / own_cells, "", 1, ""});
  log::line(
      fmt::format("Planning for one rank of {}, with {} patches and {} neighbouring ranks: "
                  "{:.3g} s; peak resident memory of this process {}.",
                  kRanks, count_text(tree->size()), route.sends.messages().size(), seconds,
                  size_text(std::uint64_t{1024} * usage.ru_maxrss)));
  // Beside the parts of a step, it would dwarf them.
  if (ranks::count() == 1) chart.bars.push_back({"planning, once", 1e3 * seconds});
}

/// A cube for each rank, stacked as compactly as the factors of their number allow.
Int3 stack_cubes(int count) {
  Int3 cubes{1, 1, 1};
  for (int factor = 2; count > 1; ++factor) {
    for (; count % factor == 0; count /= factor) *std::ranges::min_element(cubes) *= factor;
  }
  return cubes;
}

struct StepParts {
  Timing step, compute, pack, transfer;
  double bytes_sent = 0;
};

/// The two halves of an exchange, with no kernels to hide behind.
void time_bare_exchange(const Workload& work, Exchange& exchange, const LoadedRoute& route,
                        StepParts& parts) {
  std::vector<double> packs;
  std::vector<double> transfers;
  for (int n = 0; n < parts.step.repeats; ++n) {
    ranks::barrier();
    const Stopwatch stopwatch;
    exchange.begin(route);
    packs.push_back(stopwatch.seconds());
    exchange.finish(route);
    work.stream().synchronise();
    transfers.push_back(stopwatch.seconds() - packs.back());
  }
  ranks::reduce<double>(packs, ranks::Reduction::max);
  ranks::reduce<double>(transfers, ranks::Reduction::max);
  parts.pack = summarise(packs);
  parts.transfer = summarise(transfers);
}

StepParts time_step_parts(Workload& work, bool direct) {
  Fields& fields = work.engine().fields;
  Scheduler& scheduler = work.engine().scheduler;
  const Mesh& mesh = fields.mesh();
  const Layout& layout = fields.storage().layout;
  PatchList interior(fields.device());
  PatchList border(fields.device());
  scheduler.gather(interior, work.patches(), [&](int patch) { return !mesh.on_border(patch); });
  scheduler.gather(border, work.patches(), [&](int patch) { return mesh.on_border(patch); });
  Exchange exchange(fields, direct);
  LoadedRoute route(fields.device());
  exchange.load(start_state_route(mesh, fields.records(), layout), route);
  // Without what earlier messages brought, the result can only be right if these arrive.
  for (const PatchRecord& ghost : fields.records().subspan(mesh.own_count())) {
    work.stream().clear(ghost.slot, fields.storage().slot_bytes());
  }

  const auto time_step = [&](bool with_messages) {
    return work.time(kHaloBudget, [&] {
      if (with_messages) exchange.begin(route);
      scheduler.repeat(interior, work.advance());
      if (with_messages) exchange.finish(route);
      scheduler.repeat(border, work.advance());
    });
  };
  StepParts parts;
  parts.step = time_step(true);
  parts.compute = time_step(false);
  time_bare_exchange(work, exchange, route, parts);
  parts.bytes_sent = ranks::reduced(static_cast<double>(layout.bytes(route.route.sends.values())),
                                    ranks::Reduction::max);
  return parts;
}

void time_exchanges(const Context& context, Flow flow, Report& report, plot::BarChart& chart) {
  flow.cubes = stack_cubes(ranks::count());
  Workload work(flow, context.device);
  for (const bool direct : {false, true}) {
    if (direct && !context.direct_mpi) continue;
    const std::string path = direct ? "direct" : context.device.is_gpu() ? "staged" : "host";
    const StepParts parts = time_step_parts(work, direct);
    const auto add = [&](const char* part, const Timing& timing, const Entry& megabytes = "") {
      const bool sampled = timing.repeats > 0;
      chart.bars.push_back({path + ", " + part, 1e3 * timing.seconds});
      report.add({chart.bars.back().label, 1e3 * timing.seconds,
                  ranks::count() * work.ns_per_cell(timing.seconds),
                  sampled ? Entry(timing.spread_percent) : "", sampled ? Entry(timing.repeats) : "",
                  megabytes});
    };
    add("whole step", parts.step);
    add("compute alone", parts.compute);
    add("pack", parts.pack, 1e-6 * parts.bytes_sent);
    add("transfer", parts.transfer, 1e-6 * parts.bytes_sent);
    add("exposed wait", {std::max(0.0, parts.step.seconds - parts.compute.seconds)});
  }
}

}  // namespace

void halo_study(const Context& context) {
  const Flow flow = flow_for(context, context.cells_or(256, 64));
  const bool alone = ranks::count() == 1;
  const std::string subject = fmt::format("{} on each of {} ranks", flow.text(), ranks::count());
  if (alone) {
    log::line("Skipped with one rank: the exchange. Run it as: mpirun -n 2 dispatch bench halo");
  } else {
    log::line(subject + ". Staging copies are included; ns_per_cell is over one rank's cells.");
    if (!context.direct_mpi) {
      log::line(
          "Skipped: direct transfers, which need GPUs, a CUDA-aware MPI and --gpu-aware-mpi "
          "auto or on.");
    }
  }
  Report report("halo", 22,
                {"part", "milliseconds", "ns_per_cell", "spread_pct", "repeats", "megabytes"});
  plot::BarChart chart{alone ? "Planning the halos of one rank" : "Halo exchange: " + subject,
                       context.machine, alone ? "milliseconds" : "milliseconds per step"};
  // First, so that the peak of memory is its own.
  ranks::together([&] {
    if (ranks::self() == 0) time_planning(report, chart);
  });
  if (!alone) time_exchanges(context, flow, report, chart);
  report.save(context.directory, plot::draw(chart));
}

}  // namespace dispatch::bench
