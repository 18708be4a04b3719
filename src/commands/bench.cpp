#include "src/commands/bench.hpp"

#include <fmt/format.h>
#include <omp.h>

#include "io/files/file.hpp"
#include "io/log.hpp"
#include "patches/platform/buffer.hpp"
#include "src/bench/probes.hpp"
#include "src/bench/timing.hpp"
#include "src/commands/version.hpp"

namespace dispatch {
namespace {

struct Study {
  const char* name;
  void (*run)(const bench::Context&);
  bool takes_ranks = false;
  bool by_default = true;
};

constexpr std::array<Study, 8> kStudies{{{"halo", bench::halo_study, true},
                                         {"launch", bench::launch_study},
                                         {"sweep", bench::sweep_study},
                                         {"latency", bench::latency_study},
                                         {"transfer", bench::transfer_study},
                                         {"crossover", bench::crossover_study},
                                         {"speed", bench::speed_study, true, false},
                                         {"physics", bench::physics_study, true, false}}};

std::vector<Study> studies_named(const std::optional<std::string>& name) {
  std::vector<Study> studies;
  for (const Study& study : kStudies) {
    if (name ? *name == study.name : study.by_default) studies.push_back(study);
  }
  if (!name) return studies;
  if (studies.empty()) {
    throw SharedError(Status::bad_input, fmt::format("there is no study '{}'. The choices are {}.",
                                                     *name, study_names()));
  }
  if (ranks::count() > 1 && !studies.front().takes_ranks) {
    throw SharedError(Status::bad_input,
                      fmt::format("{} measures a single process. Start it without a launcher, or "
                                  "choose halo, speed or physics.",
                                  *name));
  }
  return studies;
}

void require_whole_patches(int cells) {
  using bench::kPatch;
  constexpr int kMostCells = 1024 * kPatch;  // A root grid has at most 2^30 patches.
  if (cells >= kPatch && cells <= kMostCells && cells % kPatch == 0) return;
  throw SharedError(
      Status::bad_input,
      fmt::format("--cells = {}, but it takes a multiple of {} up to {}. The nearest is {}.", cells,
                  kPatch, kMostCells,
                  bench::nearest_multiple(std::min(cells, kMostCells), kPatch)));
}

/// Collective. Bytes read and written per second, when all ranks copy arrays that outsize caches.
double copy_bandwidth(Device& device) {
  const std::size_t wanted = std::size_t{device.is_gpu() ? 1024U : 128U} << 20;
  const int pieces = device.is_gpu() ? 1 : omp_get_max_threads();
  const std::size_t room = device.free_bytes() / 4 / (device.is_gpu() ? ranks::count_on_node() : 1);
  const std::size_t piece = std::min(wanted, room) / pieces;
  const Stream stream(device);
  const Buffer<std::byte> from(device, pieces * piece);
  const Buffer<std::byte> to(device, pieces * piece);
  const auto for_each_piece = [&](const auto& work) {
    if (pieces == 1) return work(0);
#pragma omp parallel for schedule(static)
    for (int n = 0; n < pieces; ++n) work(n * piece);
  };
  for_each_piece([&](std::size_t at) { stream.clear(from.data() + at, piece); });
  const bench::Timing timing = bench::warm_up_and_repeat(0.1, [&] {
    for_each_piece([&](std::size_t at) { stream.copy(to.data() + at, from.data() + at, piece); });
    stream.synchronise();
  });
  return ranks::reduced(2.0 * static_cast<double>(to.size()), ranks::Reduction::sum) /
         timing.seconds;
}

void log_method(const bench::Context& context) {
#ifdef NDEBUG
  constexpr const char* kBuild = "release";
#else
  constexpr const char* kBuild = "debug";
#endif
  log::line(fmt::format("build: {}, {}, host compiler {}, SIMD {}", version_text(), kBuild,
                        __VERSION__, DISPATCH_VECTORISE != 0 ? "on" : "off"));
  if (context.device.is_gpu()) log::line("card: " + context.machine);
  log::line(
      fmt::format("copy bandwidth: {:.4g} GB/s, read plus written; bandwidth_pct is the share "
                  "of it that reads and writes each variable once",
                  1e-9 * context.copy_bandwidth));
  log::line(
      "method: medians of wall time, after one warm-up that is excluded; spread_pct is the "
      "interquartile range; a step is timed only if it equals the single kernel's, bit for bit");
}

}  // namespace

std::string study_names() {
  std::string names;
  for (const Study& study : kStudies)
    names += (names.empty() ? "" : ", ") + std::string(study.name);
  return names;
}

Status bench_command(const BenchOptions& options) {
  const std::vector<Study> studies = studies_named(options.study);
  if (options.choices.cells) require_whole_patches(*options.choices.cells);
  if (!options.choices.rows.empty() && options.study != "physics") {
    throw SharedError(Status::bad_input, "only the study `physics` takes --rows.");
  }
  bench::require_physics_rows(options.choices.rows);
  Placement placement(options.device, options.gpu_aware_mpi);
  if (options.study == "speed" || options.study == "physics" || options.study == "halo")
    placement.use_few_threads_beside_a_gpu();
  Device& device = placement.device();
  on_first_rank([&] { std::filesystem::create_directories(options.choices.directory); });
  placement.log();
  const std::string detail =
      device.is_gpu() ? bench::driver_text() : fmt::format("{} threads", placement.threads());
  const bench::Context context{options.choices, device, placement.direct_mpi(),
                               copy_bandwidth(device), device.name() + ", " + detail};
  log_method(context);

  PhaseSeconds seconds;
  for (const Study& study : studies) {
    log::line(fmt::format("\n== {}", study.name));
    if (ranks::count() > 1 && !study.takes_ranks) {
      log::line("Skipped with several ranks: it measures a single process.");
      continue;
    }
    {
      const PhaseTimer timer(seconds, study.name);
      study.run(context);
    }
    log::line(fmt::format("Wrote {}.csv and .png after {:.1f} s.",
                          (context.directory / study.name).string(), seconds[study.name]));
  }
  return Status::finished;
}

}  // namespace dispatch
