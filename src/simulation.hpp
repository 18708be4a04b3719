// A problem in progress: wires the mesh, the solver and the scheduler together.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "io/field_source.hpp"
#include "io/problem.hpp"
#include "patches/platform/device.hpp"
#include "patches/platform/phase_timer.hpp"

namespace dispatch {

struct Engine;
struct StepPlan;
class Readout;
class Regridder;
class Sources;

/// What a checkpoint gives back.
struct SavedState {
  Clock clock;
  std::int64_t fallback_cells = 0;
  double floor_mass = 0, floor_energy = 0;
  std::vector<double> source_memory;
  std::vector<PatchKey> leaves;
  std::vector<double> rates;  ///< One for each leaf.
  /// Fills `out` with the states of `count` leaves from number `first` on. Must not communicate.
  std::function<void(int first, int count, std::span<std::byte> out)> read_state;
};

/// What `dispatch check` reports, found without holding the fields.
struct Forecast {
  std::vector<std::int64_t> patches_per_level;
  std::int64_t most_patches_per_rank = 0;
  std::size_t memory_per_rank = 0;  ///< The most `Memory::device` bytes on any rank.
  std::size_t state_bytes = 0;      ///< Of one patch, in a checkpoint.
  double first_dt = 0;
};

/// Also checks the initial state, as `start` does.
Forecast forecast(const Problem& problem, int ranks, bool on_gpu);

/// The constructor, `start`, `resume`, `step`, `totals` and `limiting_place` are collective, and
/// throw SharedError.
class Simulation final : public FieldSource {
 public:
  /// `direct_mpi` hands GPU pointers to MPI. `problem` and `device` must outlive the simulation.
  Simulation(const Problem& problem, Device& device, bool direct_mpi = false);
  ~Simulation() override;

  /// Builds the initial mesh and state. Throws bad_input or out_of_memory.
  void start();
  void resume(const SavedState& saved);

  /// Takes one step, which ends exactly at `until` if that is near and never leaves a sliver
  /// before it. After out_of_memory or StepCollapse the state is whole and can be saved.
  void step(double until);

  /// For work on the fields between steps.
  Engine& engine() { return *engine_; }
  std::vector<double> source_memory() const;

  Totals totals();
  /// The centre of the patch that sets the next dt.
  Double3 limiting_place();
  std::vector<std::int64_t> patches_per_level() const;
  /// Entry n counts the patches that took 2^n substeps in the last step.
  std::vector<std::int64_t> patches_per_step_class() const;
  /// Wall time in `step` and `totals` on this rank.
  std::map<std::string, double> seconds_by_phase() const;

  const Clock& clock() const override;
  std::span<const PatchKey> leaves() const override;
  std::span<const int> owners() const override;
  std::span<const int> own_leaves() const override;
  void read_variable(int variable, int first, int count, std::span<std::byte> out) override;
  std::size_t state_bytes() const override;
  void read_state(int first, int count, std::span<std::byte> out) override;
  std::span<const double> rates() const override;

 private:
  void regrid_if_due();
  /// Also gives each patch its substep, and each rank its share of them.
  StepPlan plan_step(double until);
  /// Done at the end of a step, so that the sums do not depend on where a run is restarted.
  void collect_floors();
  void count_updates(const StepPlan& plan, int ticks);

  const Problem& problem_;
  Clock clock_;
  /// What has been taken off the device's tally, or came from a checkpoint.
  std::int64_t earlier_fallbacks_ = 0;
  double floor_mass_ = 0, floor_energy_ = 0;
  std::vector<std::int64_t> patches_per_step_class_;
  PhaseSeconds seconds_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Regridder> regridder_;
  std::unique_ptr<Readout> readout_;
  std::unique_ptr<Sources> sources_;
};

}  // namespace dispatch
