// The first port of a patch code: each task copies its patch in, launches, copies it out and
// yields.
#include <fmt/format.h>

#include <cstring>
#include <map>

#include "io/log.hpp"
#include "src/bench/probes.hpp"
#include "src/bench/report.hpp"
#include "src/bench/workload.hpp"

namespace dispatch::bench {
namespace {

constexpr double kTransferBudget = 0.1;
constexpr int kOverlappingStreams = 8;
/// A task costs the same on any larger mesh, which would only take more time and managed memory.
constexpr int kWidestMesh = 128;

enum class Pacing { single_kernel, wait_each_task, overlap_tasks };
enum class Home { device, pageable, pinned };             ///< Where the state is between steps.
enum class Slots { kept, managed, allocated_each_step };  ///< What the kernel works in.

struct Pattern {
  const char* name;
  const char* name_on_cpu;  ///< Null if it has no counterpart there.
  Pacing pacing;
  Home home;
  Slots slots = Slots::kept;
};

/// The first of each pacing moves nothing, and so gives the compute time of the others.
constexpr std::array<Pattern, 9> kPatterns{{
    {"resident, single kernel", "resident, single loop", Pacing::single_kernel, Home::device},
    {"resident, a wait per task", "resident, a call per task", Pacing::wait_each_task,
     Home::device},
    {"resident, tasks overlapped", nullptr, Pacing::overlap_tasks, Home::device},
    {"pageable copies", "copies in and out", Pacing::wait_each_task, Home::pageable},
    {"pinned copies", nullptr, Pacing::wait_each_task, Home::pinned},
    {"pinned copies, overlapped", nullptr, Pacing::overlap_tasks, Home::pinned},
    {"managed, left on the card", nullptr, Pacing::wait_each_task, Home::device, Slots::managed},
    {"managed, touched by the host", nullptr, Pacing::wait_each_task, Home::pageable,
     Slots::managed},
    {"allocation on every step", "allocation on every step", Pacing::wait_each_task, Home::pageable,
     Slots::allocated_each_step},
}};

/// A workload's patches in memory of their own. Each is its own neighbour all round, so that a task
/// needs no other patch, as in a code with ghost zones.
class Tasks {
 public:
  explicit Tasks(Workload& work)
      : work_(work),
        fields_(work.engine().fields),
        all_(work.engine().job_for_all().bunch),
        table_(fields_.table()),
        state_bytes_(table_.layout.bytes(table_.state_values)),
        slot_bytes_(fields_.storage().slot_bytes()),
        initial_(all_.count * slot_bytes_, kPoison),
        pageable_(initial_.size()),
        pinned_(fields_.device(), initial_.size(), Memory::pinned),
        kept_(fields_.device(), initial_.size()),
        records_(fields_.device(), all_.count),
        around_(fields_.device()) {
    std::vector<int> around;
    for (int patch = 0; patch < all_.count; ++patch) {
      around.insert(around.end(), octant_count(table_.layout.dimensions), patch);
      main().copy(&initial_[patch * slot_bytes_], fields_.state_address(patch), state_bytes_);
    }
    around_.upload(around, main());
    main().synchronise();
    table_.around = around_.data();
    table_.records = records_.data();
    for (int n = 0; n < kOverlappingStreams; ++n) lanes_.emplace_back(fields_.device());
    if (main().is_gpu()) {
      fields_.device().require(static_cast<double>(initial_.size()), "managed memory");
      managed_ = allocate_managed(initial_.size());
    }
    expected_ = first_step(kPatterns.front());
  }

  Timing time(const Pattern& pattern) {
    require_same_result(first_step(pattern), expected_);
    prepare(pattern);
    return warm_up_and_repeat(kTransferBudget, [&] { step(pattern); });
  }

 private:
  static constexpr std::byte kPoison{0xff};  ///< NaN in either precision.

  const Stream& main() const { return fields_.stream(); }
  std::byte* slots_of(const Pattern& pattern) const {
    return pattern.slots == Slots::managed ? managed_.get() : kept_.data();
  }
  std::byte* home_of(const Pattern& pattern) {
    if (pattern.home == Home::device) return slots_of(pattern);
    return pattern.home == Home::pinned ? pinned_.data() : pageable_.data();
  }

  /// Makes the table find `count` patches, from number `first` on, in consecutive slots.
  void point_table(std::byte* slots, int first, int count) {
    std::vector<PatchRecord> records;
    records.reserve(count);
    for (int n = 0; n < count; ++n) {
      records.push_back({slots + n * slot_bytes_, fields_.records()[first + n].key});
    }
    main().copy(records_.data() + first, records.data(), count * sizeof(PatchRecord));
  }

  /// Leaves the start states at the pattern's home, and nowhere else that it works in.
  void prepare(const Pattern& pattern) {
    main().clear(slots_of(pattern), initial_.size());
    main().copy(home_of(pattern), initial_.data(), initial_.size());
    point_table(slots_of(pattern), 0, all_.count);
    main().synchronise();
  }

  /// What has arrived at the pattern's home after one step.
  Hashes first_step(const Pattern& pattern) {
    prepare(pattern);
    step(pattern);
    if (home_of(pattern) != kept_.data()) main().copy(kept_.data(), home_of(pattern), kept_.size());
    point_table(kept_.data(), 0, all_.count);
    return work_.hashes(table_);
  }

  void step(const Pattern& pattern) {
    if (pattern.pacing == Pacing::single_kernel) {
      work_.engine().solver->integrator().advance({main(), table_, all_});
      return main().synchronise();
    }
    const bool overlap = pattern.pacing == Pacing::overlap_tasks;
    for (int patch = 0; patch < all_.count; ++patch) {
      run_task(pattern, patch, overlap ? lanes_[patch % lanes_.size()] : main());
    }
    if (!overlap) return;
    for (const Stream& lane : lanes_) lane.synchronise();
  }

  void run_task(const Pattern& pattern, int patch, const Stream& stream) {
    std::byte* const home = home_of(pattern) + patch * slot_bytes_;
    std::byte* slot = slots_of(pattern) + patch * slot_bytes_;
    RawMemory fresh{nullptr, nullptr};
    if (pattern.slots == Slots::allocated_each_step) {
      fresh = allocate_directly(fields_.device(), slot_bytes_);
      slot = fresh.get();
      point_table(slot, patch, 1);
    }
    const auto copy_state = [&](std::byte* to, const std::byte* from) {
      if (pattern.home == Home::device) return;
      if (pattern.slots != Slots::managed) return stream.copy(to, from, state_bytes_);
      stream.synchronise();
      std::memcpy(to, from, state_bytes_);  // The host's page faults draw the pages over.
    };
    copy_state(slot, home);
    work_.engine().solver->integrator().advance({stream, table_, {all_.patches + patch, 1}});
    copy_state(home + state_bytes_, slot + state_bytes_);
    if (pattern.pacing == Pacing::wait_each_task) stream.synchronise();
  }

  Workload& work_;
  const Fields& fields_;
  Bunch all_;
  PatchTable table_;
  std::size_t state_bytes_, slot_bytes_;
  /// Each has a slot for every patch: its start state, then its end state.
  std::vector<std::byte> initial_, pageable_;
  Buffer<std::byte> pinned_, kept_;
  RawMemory managed_{nullptr, nullptr};
  Buffer<PatchRecord> records_;
  Buffer<int> around_;
  std::vector<Stream> lanes_;
  Hashes expected_;
};

}  // namespace

void transfer_study(const Context& context) {
  const bool gpu = context.device.is_gpu();
  Workload work(flow_for(context, std::min(context.cells_or(kWidestMesh, 64), kWidestMesh)),
                context.device);
  Tasks tasks(work);
  log::line(fmt::format("{} (at most {}^3 here), in {} tasks on one thread. Copies are included.",
                        work.flow().text(), kWidestMesh, work.patches()));
  log::line("compute_ns: the same launches on resident data. copy_ns: the rest of ns_per_cell.");
  if (!gpu) log::line("Skipped without a GPU: pinned memory, overlap and managed memory.");
  Report report("transfer", 28,
                {"pattern", "ns_per_cell", "spread_pct", "repeats", "compute_ns", "copy_ns",
                 "bandwidth_pct"});
  plot::BarChart chart{"Where the state lives: " + work.flow().text(), context.machine,
                       "ns per cell", "compute alone"};
  std::map<Pacing, double> compute_costs;
  for (const Pattern& pattern : kPatterns) {
    const char* const name = gpu ? pattern.name : pattern.name_on_cpu;
    if (name == nullptr) continue;
    const Timing timing = tasks.time(pattern);
    const double cost = work.ns_per_cell(timing.seconds);
    const double compute =
        std::min(cost, compute_costs.try_emplace(pattern.pacing, cost).first->second);
    report.add({name, cost, timing.spread_percent, timing.repeats, compute, cost - compute,
                context.bandwidth_percent(work.bytes_per_step(), timing.seconds)});
    chart.bars.push_back({name, cost, compute});
  }
  report.save(context.directory, plot::draw(chart));
}

}  // namespace dispatch::bench
