// A problem in progress: wires the mesh, the solver and the scheduler together.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "io/field_source.hpp"
#include "io/problem.hpp"
#include "patches/exchange/transport.hpp"
#include "patches/platform/device.hpp"
#include "patches/platform/phase_timer.hpp"
#include "patches/platform/poll.hpp"
#include "patches/tally.hpp"
#include "src/simulation/doubts.hpp"
#include "src/simulation/formula_steps.hpp"

namespace dispatch {

enum class Occasion;
struct Engine;
struct StepPlan;
struct TimeBins;
class Outlook;
class Readout;
class Regridder;
class Watch;

/// By name: where each field begins in a patch's saved state, and its size, in bytes.
using FieldSections = std::map<std::string, std::vector<std::int64_t>>;
/// By the package's name, and then by its own names.
using PackageValues = std::map<std::string, std::map<std::string, std::vector<double>>>;

/// What a checkpoint gives back.
struct SavedState {
  Clock clock;
  std::int64_t fallback_cells = 0;
  Unconserved<double> added;
  FieldSections fields;  ///< If there are none, they are as this run has them.
  PackageValues packages;
  Doubts::ByKind doubts;
  int format = 0;
  bool rates_are_stale = false;  ///< Because the problem has changed.
  std::size_t state_bytes = 0;   ///< Of one leaf.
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

/// The constructor, `start`, `resume`, `step`, `totals`, `limiting_place` and the inspections are
/// collective, and throw SharedError.
class Simulation final : public FieldSource {
 public:
  /// `problem` and `device` must outlive the simulation.
  Simulation(const Problem& problem, Device& device, const Transport& transport = {});
  ~Simulation() override;

  /// Builds the initial mesh and state. Throws bad_input or out_of_memory.
  void start();
  void resume(const SavedState& saved);

  /// Takes one step, which ends exactly at `until` if that is near and never leaves a sliver
  /// before it. After out_of_memory or a SavableFailure the state is whole and can be saved.
  void step(double until);

  /// Collective. Whether `time.stop_when` holds.
  bool must_stop();
  /// These warn of what puts the result in doubt: after `start`, and now and then.
  void inspect_start();
  void inspect(const Totals& totals);
  Watch& watch() { return *watch_; }
  const Doubts::ByKind& doubts() const { return doubts_.all(); }

  /// The length of the next step's shortest substep, if nothing is to be written before the end.
  double next_tick();

  /// For work on the fields between steps.
  Engine& engine() { return *engine_; }
  FieldSections field_sections() const;
  PackageValues saved_by_packages() const;

  Totals totals();
  const Unconserved<double>& added() const { return added_; }
  /// The centre of the patch that sets the next dt.
  Double3 limiting_place();
  std::int64_t patch_count() const;
  std::vector<std::int64_t> patches_per_level() const;
  /// Entry n counts the patches that took 2^n substeps in the last step.
  std::vector<std::int64_t> patches_per_step_class() const;
  /// Wall time in `step` and `totals` on this rank.
  std::map<std::string, double> seconds_by_phase() const;

  const Clock& clock() const override;
  Catalogue catalogue() const override;
  int own_count() const override;
  void read_variable(int variable, int first, int count, std::span<std::byte> out) override;
  void read_formula(const Formula& formula, int first, int count,
                    std::span<std::byte> out) override;
  void prepare_for(const Formula& formula) override;
  std::size_t state_bytes() const override;
  void read_state(int first, int count, std::span<std::byte> out) override;
  std::span<const double> rates() const override;
  std::vector<Particle> particles() const override;

 private:
  void resume_packages(const SavedState& saved);
  void read_fields(const SavedState& saved);
  /// Whether the mesh has changed.
  bool regrid_if_due(bool in_any_case);
  /// Whether any were due.
  bool apply_events();
  void settle(Occasion occasion);
  void take_step(const StepPlan& plan, double until);
  /// Lets the packages act, and brings the rates up to date. False if it changes nothing.
  bool end_step(bool cut_short);
  /// Also chooses the patches' time bins, and gives each rank its share of them. A package may
  /// bring `until` forward.
  StepPlan plan_step(double& until, bool mesh_is_new, TimeBins& bins);
  TimeBins choose_substeps(std::span<const double> rates, const StepPlan& plan);
  void begin_step(const StepPlan& plan, const TimeBins& bins);
  /// Whatever the rates allow.
  double longest_step();
  /// The next step is up to 2^this ticks.
  int step_depth(double tick) const;
  /// On the root grid: that of the speeds which packages have given at a stroke.
  double sudden_rate() const;
  /// That of the clock, after a step in which sources raise the rates by `gain`.
  double explained_rate(double gain, double inflow_rate) const;
  /// Finds `fastest_`, and empties the device's tally if floors `may_have_added` at `time`, in the
  /// poll that `take` is given. That is done within each step, so that the sums do not depend on
  /// where a run is restarted.
  void survey(bool may_have_added, double time,
              const std::function<void(Poll)>& take = &Poll::take);
  /// Throws if the survey has found one infinite.
  void require_finite_rates();
  void count_updates(const StepPlan& plan, int ticks);

  const Problem& problem_;
  Clock clock_;
  Fastest fastest_;
  /// What has been taken off the device's tally, or came from a checkpoint.
  std::int64_t earlier_fallbacks_ = 0;
  Unconserved<double> added_;
  Doubts doubts_;
  FormulaSteps formula_steps_;
  std::vector<std::int64_t> patches_per_step_class_;
  PhaseSeconds seconds_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Regridder> regridder_;
  std::unique_ptr<Readout> readout_;
  std::unique_ptr<Outlook> outlook_;
  std::unique_ptr<Watch> watch_;
};

}  // namespace dispatch
