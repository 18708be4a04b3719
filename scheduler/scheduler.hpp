// Small patches starve a GPU, so they are launched in bunches. OpenMP tasks pick out the patches
// that are due; their indices stay on the device as a list; and one designated thread, the caller,
// launches the list bunch by bunch over several streams. On the CPU, tasks run the patches.
#pragma once

#include <functional>

#include "patches/platform/buffer.hpp"
#include "patches/table.hpp"
#include "scheduler/settings.hpp"

namespace dispatch {

/// Indices of patches on the device, kept until the mesh or the substeps change.
class PatchList {
 public:
  explicit PatchList(Device& device) : indices_(device) {}

  int size() const { return size_; }
  /// All of it, for kernels that need no scratch and so no bunching.
  Bunch whole() const { return {indices_.data(), size_, 0, at_walls}; }

  bool at_walls = true;  ///< For its bunches.

 private:
  friend class Scheduler;
  Buffer<int> indices_;
  int size_ = 0;
  Graph graph_;
};

class Scheduler {
 public:
  /// Queues the work for one bunch. On the CPU, several threads call it at once.
  using Launch = std::function<void(const Stream&, const Bunch&)>;

  /// Work forks from `main` and joins it again.
  Scheduler(Device& device, const Stream& main, const SchedulerSettings& settings);

  /// How many patches can be in flight at once, each with a scratch slot of its own.
  static int scratch_slots(const SchedulerSettings& settings, bool on_gpu);

  /// Gets the memory to gather `list` from this many patches.
  void reserve(PatchList& list, int patches);
  /// Makes `list` those of the first `patches` that are `wanted`, in order.
  template <class Wanted>
  void gather(PatchList& list, int patches, const Wanted& wanted) {
    gather_runs(list, patches, [&](int first, int end, int* found) {
      int count = 0;
      for (int patch = first; patch < end; ++patch) {
        found[count] = patch;
        count += wanted(patch) ? 1 : 0;
      }
      return count;
    });
  }

  void run(const PatchList& list, const Launch& launch) const;
  /// The same, for a list that always gets the same launch until it is gathered again. That may be
  /// recorded once and replayed as a graph.
  void repeat(PatchList& list, const Launch& launch) const;

  // The parts of `run`, for several lists in a row that must not wait for each other.

  /// Has what is queued next wait for the main stream. There is scratch for as many `patches`.
  void fork(int patches);
  void queue(const PatchList& list, const Launch& launch);
  /// Has the main stream wait for what has been queued.
  void join() const { join_lanes(lanes_); }

 private:
  /// Writes the wanted ones of a run of patches, and returns how many they are.
  using Search = std::function<int(int first, int end, int* found)>;

  void gather_runs(PatchList& list, int patches, const Search& search);
  void fork_lanes(int lanes) const;
  void join_lanes(int lanes) const;
  /// Returns the lane that is next in turn.
  int queue_bunches(const PatchList& list, const Launch& launch, int lanes, int first_lane) const;
  void launch_bunches(const PatchList& list, const Launch& launch) const;
  void run_tasks(const PatchList& list, const Launch& launch) const;

  const Stream& main_;
  SchedulerSettings settings_;
  std::vector<Stream> streams_;
  int lanes_ = 1, next_lane_ = 0;  ///< For `queue`.
  std::vector<int> found_, found_in_run_;
};

}  // namespace dispatch
