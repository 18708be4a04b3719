#include "scheduler/scheduler.hpp"

#include <omp.h>

#include <cstring>

#include <algorithm>

namespace dispatch {
namespace {

/// A task costs microseconds, far more than looking at one patch, so each takes a run of them.
constexpr int kPatchesPerTask = 512;
/// Fewer are not worth waking threads for.
constexpr int kLeastTasks = 64;
/// On the CPU: enough to even out the threads' loads.
constexpr int kTasksPerThread = 8;

int divide_up(int count, int size) { return (count + size - 1) / size; }

template <class Task>
void run_as_tasks(int count, bool wakes_threads, const Task& task) {
  if (!wakes_threads) {
    for (int n = 0; n < count; ++n) task(n);
    return;
  }
#pragma omp parallel default(shared)
#pragma omp single nowait
#pragma omp taskloop grainsize(1) default(shared)
  for (unsigned n = 0; n < static_cast<unsigned>(count); ++n) task(static_cast<int>(n));
}

}  // namespace

Scheduler::Scheduler(Device& device, const Stream& main, const SchedulerSettings& settings)
    : main_(main), settings_(settings) {
  for (int n = 0; device.is_gpu() && n < settings.streams; ++n) streams_.emplace_back(device);
}

int Scheduler::scratch_slots(const SchedulerSettings& settings, bool on_gpu) {
  return on_gpu ? settings.streams * settings.bunch : omp_get_max_threads();
}

void Scheduler::reserve(PatchList& list, int patches) {
  found_.resize(std::max<std::size_t>(found_.size(), patches));
  found_in_run_.resize(divide_up(static_cast<int>(found_.size()), kPatchesPerTask));
  list.indices_.reserve(patches, main_);
}

void Scheduler::gather_runs(PatchList& list, int patches, const Search& search) {
  const int runs = divide_up(patches, kPatchesPerTask);
  reserve(list, patches);
  run_as_tasks(runs, runs >= kLeastTasks, [&](int run) {
    const int first = run * kPatchesPerTask;
    found_in_run_[run] = search(first, std::min(first + kPatchesPerTask, patches), &found_[first]);
  });
  // Closing the gaps between runs fills every bunch but the last.
  std::size_t size = 0;
  for (int run = 0; run < runs; ++run) {
    std::memmove(&found_[size], &found_[run * kPatchesPerTask], found_in_run_[run] * sizeof(int));
    size += found_in_run_[run];
  }
  list.indices_.upload(std::span(found_).first(size), main_);
  list.size_ = static_cast<int>(size);
  list.graph_ = {};
}

void Scheduler::run(const PatchList& list, const Launch& launch) const {
  if (list.size() == 0) return;
  if (main_.is_gpu()) {
    launch_bunches(list, launch);
  } else {
    run_tasks(list, launch);
  }
}

void Scheduler::repeat(PatchList& list, const Launch& launch) const {
  if (!settings_.graphs || !main_.is_gpu() || list.size() == 0) return run(list, launch);
  if (list.graph_.empty()) list.graph_ = Graph(main_, [&] { launch_bunches(list, launch); });
  list.graph_.launch(main_);
}

void Scheduler::launch_bunches(const PatchList& list, const Launch& launch) const {
  const int bunches = divide_up(list.size(), settings_.bunch);
  if (bunches == 1) return launch(main_, list.whole());

  const int lanes = std::min(bunches, settings_.streams);
  fork_lanes(lanes);
  queue_bunches(list, launch, lanes, 0);
  join_lanes(lanes);
}

void Scheduler::fork(int patches) {
  lanes_ = std::clamp(patches / settings_.bunch, 1, settings_.streams);
  fork_lanes(lanes_);
}

void Scheduler::queue(const PatchList& list, const Launch& launch) {
  if (!main_.is_gpu()) return run(list, launch);
  next_lane_ = queue_bunches(list, launch, lanes_, next_lane_ % lanes_);
}

void Scheduler::fork_lanes(int lanes) const {
  main_.mark();
  for (int lane = 0; main_.is_gpu() && lane < lanes; ++lane) streams_[lane].wait_for_mark(main_);
}

void Scheduler::join_lanes(int lanes) const {
  for (int lane = 0; main_.is_gpu() && lane < lanes; ++lane) main_.wait_for(streams_[lane]);
}

int Scheduler::queue_bunches(const PatchList& list, const Launch& launch, int lanes,
                             int first_lane) const {
  int lane = first_lane;
  for (int first = 0; first < list.size(); first += settings_.bunch) {
    // Bunches on one stream run in turn, so they can use the same scratch.
    launch(streams_[lane],
           {list.whole().patches + first, std::min(settings_.bunch, list.size() - first),
            lane * settings_.bunch, list.at_walls});
    lane = (lane + 1) % lanes;
  }
  return lane;
}

void Scheduler::run_tasks(const PatchList& list, const Launch& launch) const {
  const int threads = omp_get_max_threads();
  const int size = std::min(settings_.bunch, divide_up(list.size(), kTasksPerThread * threads));
  const int tasks = divide_up(list.size(), size);
  const auto run_bunch = [&](int task) {
    // One patch at a time, so that its halo slabs are still in cache when the sweep reads them.
    for (int n = task * size; n < std::min((task + 1) * size, list.size()); ++n) {
      launch(main_, {list.whole().patches + n, 1, omp_get_thread_num(), list.at_walls});
    }
  };
  run_as_tasks(tasks, threads > 1 && tasks > 1, run_bunch);
}

}  // namespace dispatch
