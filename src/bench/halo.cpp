// What messages between ranks add to a step, and what it takes to plan them for a very large run.
#include <fmt/format.h>
#include <omp.h>

#include "io/log.hpp"
#include "io/quantities.hpp"
#include "patches/mesh/first_mesh.hpp"
#include "src/bench/loopback.hpp"
#include "src/bench/workload.hpp"

namespace dispatch::bench {
namespace {

constexpr double kHaloBudget = 0.3;

/// Does what one rank of a very large run does before its first step, short of holding fields.
/// A run does that once, so it is timed once, cold.
void time_planning(Report& report, plot::BarChart& chart) {
  constexpr int kRanks = 4096;
  constexpr int kWidth = 216 * kPatch;  // The least cube of 10^7 patches.
  const Domain domain{.dimensions = 3, .patch = kPatch, .cells = {kWidth, kWidth, kWidth}};
  const Stopwatch stopwatch;
  const Mesh mesh = share_of_roots(domain, {kRanks / 2, kRanks});
  const Route route = halo_route(mesh, {Precision::float32, 3, kPatch, 5}, Moment::start,
                                 [](const Contact& contact) { return Parts{contact.borders}; });
  const double seconds = stopwatch.seconds();

  const double own_cells = 1.0 * mesh.own_count() * domain.cells_per_patch();
  report.add({"planning, once", 1e3 * seconds, 1e9 * seconds / own_cells, "", 1, "", "", "",
              mesh.own_count()});
  log::line(fmt::format(
      "Planning for one rank of {}, with {} patches and {} neighbouring ranks: "
      "{:.3g} s.",
      kRanks, count_text(domain.root_patches()), route.sends.messages().size(), seconds));
  chart.bars.push_back({"planning, once", 1e3 * seconds});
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

/// The start states of a uniform mesh, on their way in both waves.
class StartStates {
 public:
  StartStates(Fields& fields, bool direct)
      : exchange_(fields, {direct}), routes_{LoadedRoute(fields), LoadedRoute(fields)} {
    TickRoutes routes = TickRouter(fields).routes(0);
    routes_[0].load(std::move(routes.first_wave));
    routes_[1].load(std::move(routes.second_wave));
  }

  Exchange& exchange() { return exchange_; }
  void begin() {
    for (const int wave : {0, 1}) channels_[wave]->begin(routes_[wave]);
  }
  void finish() {
    for (Channel* channel : channels_) channel->finish();
  }

 private:
  Exchange exchange_;
  std::array<LoadedRoute, 2> routes_;
  std::array<Channel*, 2> channels_{&exchange_.open_channel(), &exchange_.open_channel()};
};

/// The two halves of an exchange, with no kernels to hide behind.
void time_bare_exchange(const Workload& work, StartStates& states, StepParts& parts) {
  const std::int64_t bytes_before = states.exchange().bytes_sent();
  std::vector<double> packs;
  std::vector<double> transfers;
  for (int n = 0; n < parts.step.repeats; ++n) {
    ranks::barrier();
    const Stopwatch stopwatch;
    states.begin();
    while (states.exchange().is_packing()) states.exchange().progress();
    packs.push_back(stopwatch.seconds());
    states.finish();
    work.stream().synchronise();
    transfers.push_back(stopwatch.seconds() - packs.back());
  }
  ranks::reduce<double>(packs, ranks::Reduction::max);
  ranks::reduce<double>(transfers, ranks::Reduction::max);
  const auto bytes = static_cast<double>(states.exchange().bytes_sent() - bytes_before);
  parts.bytes_sent = ranks::reduced(bytes / parts.step.repeats, ranks::Reduction::max);
  parts.pack = summarise(packs);
  parts.transfer = summarise(transfers);
}

StepParts time_step_parts(Workload& work, bool direct) {
  Fields& fields = work.engine().fields;
  Scheduler& scheduler = work.engine().scheduler;
  const Mesh& mesh = fields.mesh();
  PatchList interior(fields.device());
  PatchList border(fields.device());
  scheduler.gather(interior, work.patches(), [&](int patch) { return !mesh.on_border(patch); });
  scheduler.gather(border, work.patches(), [&](int patch) { return mesh.on_border(patch); });
  StartStates states(fields, direct);
  // Without what earlier messages brought, the result can only be right if these arrive.
  for (const PatchRecord& ghost : fields.records().subspan(mesh.own_count())) {
    work.stream().clear(ghost.slot, fields.storage().slot_bytes());
  }

  const auto time_step = [&](bool with_messages) {
    return work.time(kHaloBudget, [&] {
      if (with_messages) states.begin();
      scheduler.repeat(interior, [&](const Stream& stream, const Bunch& bunch) {
        work.advance()(stream, bunch);
        if (omp_get_thread_num() == 0) states.exchange().progress();
      });
      states.finish();
      scheduler.repeat(border, work.advance());
    });
  };
  StepParts parts;
  parts.step = time_step(true);
  parts.compute = time_step(false);
  time_bare_exchange(work, states, parts);
  return parts;
}

void time_exchanges(const Context& context, Flow flow, Report& report, plot::BarChart& chart) {
  flow.cubes = stack_cubes(ranks::count());
  Workload work(flow, context.device);
  for (const MessagePath& path : context.message_paths()) {
    const StepParts parts = time_step_parts(work, path.direct);
    const auto add = [&](const char* part, const Timing& timing, const Entry& megabytes = "") {
      const bool sampled = timing.repeats > 0;
      chart.bars.push_back({path.name + ", " + part, 1e3 * timing.seconds});
      report.add({chart.bars.back().label, 1e3 * timing.seconds,
                  ranks::count() * work.ns_per_cell(timing.seconds),
                  sampled ? Entry(timing.spread_percent) : "", sampled ? Entry(timing.repeats) : "",
                  megabytes, "", "", work.patches()});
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
  if (!ranks::have_started()) {
    log::line("Skipped: messages, which need MPI. Run them as: dispatch bench halo");
  } else if (!context.direct_mpi) {
    log::line(
        "Skipped: direct transfers, which need GPUs, a CUDA-aware MPI and --gpu-aware-mpi auto or "
        "on.");
  }
  if (!alone) {
    log::line(subject + ". Staging copies are included; ns_per_cell is over one rank's cells.");
  }
  Report report("halo", 31,
                {"part", "milliseconds", "ns_per_cell", "spread_pct", "repeats", "megabytes",
                 "speed_pct", "model_pct", "patches"});
  plot::BarChart chart{alone ? "Halos of one rank" : "Halo exchange: " + subject, context.machine,
                       "milliseconds"};
  ranks::together([&] {
    if (ranks::self() == 0) time_planning(report, chart);
  });
  if (!alone) time_exchanges(context, flow, report, chart);
  if (alone && ranks::have_started()) time_loopback(context, report, chart);
  report.save(context.directory, plot::draw(chart));
}

}  // namespace dispatch::bench
