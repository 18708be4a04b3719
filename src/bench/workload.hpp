// A smooth flow whose clock stands still. Every step rewrites the same end state, so any way of
// taking it can be repeated at will and compared with a single kernel.
#pragma once

#include "src/bench/study.hpp"
#include "src/bench/timing.hpp"
#include "src/simulation/engine.hpp"

namespace dispatch::bench {

/// Periodic, and three-dimensional unless it is heat.
struct Flow {
  std::string equations, precision;
  int cells = kPatch;  ///< Along an edge of a unit cube.
  int patch = kPatch;
  Int3 cubes{1, 1, 1};

  /// Such as "hydro, single precision, 512^3 cells".
  std::string text() const;
};

/// The user's equations and precision, on the nearest mesh that `patch` divides.
Flow flow_for(const Choices& choices, int cells, int patch = kPatch);

/// `changes` are KEY=VALUE, as given to --set. The constant `k` of a gas is 2 pi.
Problem problem_for(const Flow& flow, std::span<const std::string> changes = {});

/// A hash of each patch's end state.
using Hashes = std::vector<std::uint64_t>;

/// All but the accessors are collective.
class Workload {
 public:
  /// Throws out_of_memory, with a size that would fit.
  Workload(const Flow& flow, Device& device);

  const Flow& flow() const { return flow_; }
  Engine& engine() { return engine_; }
  const Stream& stream() const { return engine_.fields.stream(); }
  int patches() const { return engine_.fields.mesh().own_count(); }
  /// Advances a bunch of the mesh.
  const Scheduler::Launch& advance() const { return advance_; }

  /// Over the cells of all ranks.
  double ns_per_cell(double seconds) const { return 1e9 * seconds / cell_count(); }
  /// What a step cannot help moving: each variable of each cell, in and out.
  double bytes_per_step() const;

  /// Makes `list` all the patches, through the scheduler's tasks.
  void gather_all(Scheduler& scheduler, PatchList& list) const;
  /// Waits for the stream. `table` has the mesh's patches, in any memory.
  Hashes hashes(const PatchTable& table) const;

  /// Takes `step` once to warm up and to check it, then times it. It queues its work on `stream`,
  /// or on streams that join it. Throws numerical_failure unless it equals the single kernel.
  Timing time(double budget, const std::function<void()>& step);
  /// The same for the scheduler on a list that is kept, as a run keeps it.
  Timing time(double budget, const SchedulerSettings& settings);

 private:
  double cell_count() const;
  void require_room() const;

  Flow flow_;
  Problem problem_;
  Engine engine_;
  Scheduler::Launch advance_;
  Buffer<std::uint64_t> device_hashes_;
  Hashes expected_;
  PhaseSeconds phases_;
};

/// Collective. Throws numerical_failure unless they are equal on every rank.
void require_same_result(const Hashes& found, const Hashes& expected);

}  // namespace dispatch::bench
