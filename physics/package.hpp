// A piece of physics at run time. It takes part in a step through the hooks that it overrides.
// src/simulation/stages.cpp calls them, each for all packages in the order of physics/packages.cpp.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "patches/exchange/exchange.hpp"
#include "patches/mesh/flags.hpp"
#include "physics/jit/runtime_compiler.hpp"
#include "physics/particle.hpp"
#include "physics/solver.hpp"

namespace dispatch {

/// What a package's constructor may use and add to. There is no mesh yet.
struct PackageSetup {
  Device& device;
  const Domain& domain;
  const SolverSettings& solver;
  const Surroundings& surroundings;
  int levels;      ///< Of refinement.
  bool multirate;  ///< Whether neighbours may differ in level or substep.
  FieldList& fields;
  SolverRequests& requests;
  RuntimeCompiler& compiler;
};

/// The solver's flux of mass, which it leaves in scratch for the packages that declare this.
inline Field mass_flux_field() {
  return {"mass_flux", 1, Field::Kind::scratch, Field::Centring::faces};
}

/// What a hook has done to the state, and so to the CFL rates.
enum class Effect {
  none,
  changed,
  /// It has also raised the table's rates, which were 0, to those of the changed state.
  changed_and_measured,
  /// The same, but only in the cells that it has changed.
  changed_and_measured_in_part,
};

/// Between steps, with all of this rank's patches at one time.
struct WholeMesh {
  Job job;
  const Fields& fields;
  const Solver& solver;
  /// Collective. Takes all patches together from their start to their end state, which then is the
  /// current one. `launch` gets halos at `time`. It must write all of the state, and to the
  /// registers what has crossed each face, which is then refluxed.
  std::function<void(double time, const std::function<void(const Job&)>& launch)> sweep;
  /// Collective. The largest of all ranks that `launch` writes to the table's rates.
  std::function<double(const std::function<void(const Job&)>& launch)> largest_rate;
  Channel& channel;  ///< For messages of a package's own.
};

/// What has just changed the gas or the mesh.
enum class Occasion {
  start,   ///< The initial state is new.
  resume,  ///< It has come from a checkpoint.
  step,
  stroke,  ///< A regrid or an event, while the clock stood still.
};

/// How a package can make signals faster, and so what its `foresee` writes to the table's rates.
enum class Foresight {
  none,
  gains,  ///< The most by which the rate of any cell would grow.
  rates,  ///< The rates themselves.
  /// The growth per unit time, whatever the state. The package must be second order in time.
  pull,
};

/// A share of the mass or energy that can change a conclusion.
constexpr double kNotableShare = 1e-3;

/// What a package needs to judge whether the result is in doubt.
struct Inspection {
  using Report = std::function<void(const std::string& kind, const std::string& text)>;

  double time, mass, internal_energy;
  Report warn;       ///< Only the first of each kind counts.
  Report note_size;  ///< The last of each kind is logged at the end of the run.
};

/// Numbers by name.
using SavedValues = std::map<std::string, std::vector<double>>;

class Package {
 public:
  virtual ~Package() = default;

  // These queue launches for a bunch. On the CPU, several threads call them at once.

  /// The halos of all evolved fields are filled. Those beyond inflows come after this.
  virtual void after_halos(const Job& /*job*/) const {}
  /// Fills the scratch that the fluxes depend on, unless the solver's kernel does that work.
  virtual void before_fluxes(const Job& /*job*/, const Fused& /*fused*/) const {}
  /// May change the end state, and read halos.
  virtual Effect after_fluxes(const Job& /*job*/, const Fused& /*fused*/) const {
    return Effect::none;
  }
  /// The same after a first-order flux correction.
  virtual void after_flux_correction(const Job& /*job*/) const {}
  virtual void before_cutting_short(const Job& /*job*/) const {}
  virtual void before_reflux(const Job& /*job*/) const {}
  virtual void after_reflux(const Job& /*job*/) const {}
  /// The place of a source term: it advances `table.start(record)` over `table.elapsed(record)`,
  /// which ends at the tick's time. It may measure the rates only if the substep `ends_step`.
  virtual Effect after_substep(const Job& /*job*/, bool /*ends_step*/) const {
    return Effect::none;
  }

  /// The job's patches have just filled their children.
  virtual void after_prolongation(const Job& /*job*/, std::byte* const* /*child_slots*/) const {}
  /// These children, on the device, have just filled their parents. The job has no patches.
  virtual void after_restriction(const Job& /*job*/, std::span<const Merger> /*children*/) const {}
  /// For fine patches that are about to be merged (`direction` -1), or are new (1).
  virtual void on_changed_level(const Job& /*job*/, int /*direction*/) const {}
  /// For all that are new, fine or coarse.
  virtual void after_regrid(const Job& /*job*/) const {}

  virtual Foresight foresight() const { return Foresight::none; }
  virtual bool varies_in_time() const { return false; }
  /// Whether its pull changes with the gas, and so from step to step.
  virtual bool follows_gas() const { return false; }
  /// What the package would do over `span` if it stayed as it is at the tick's time. The current
  /// state stays as it is.
  virtual void foresee(const Job& /*job*/, const Solver& /*solver*/, double /*span*/) const {}
  /// Spares `foresee` where this is small: no rate grows faster, per unit time.
  virtual double fastest_growth() const { return std::numeric_limits<double>::infinity(); }

  /// Writes to the table's rates the least that each patch must plan with, whatever its signals.
  virtual void write_least_rates(const Job& /*job*/, double /*cfl*/) const {}
  virtual bool has_least_rates() const { return false; }
  /// Asks for the mesh that it will need within `horizon`.
  virtual void flag_ahead(const Mesh& /*mesh*/, double /*horizon*/,
                          std::span<Flags> /*flags*/) const {}

  // These are collective.

  /// For the step from `time`.
  virtual double longest_step(const WholeMesh& /*mesh*/, double /*time*/) {
    return std::numeric_limits<double>::infinity();
  }
  /// For a package that acts only between steps: they last no longer than this, or else one tick.
  virtual double longest_lag() const { return std::numeric_limits<double>::infinity(); }
  /// A later time at which a step must end. It would otherwise last for `length`.
  virtual double next_stop(double /*time*/, double /*length*/) const {
    return std::numeric_limits<double>::infinity();
  }
  /// The step may yet be cut short of `dt`. Signals must not become much faster.
  virtual void before_step(const WholeMesh& /*mesh*/, double /*time*/, double /*dt*/) {}
  /// After that many ticks of a step, if another follows. Some patches are in mid-substep.
  virtual void between_ticks(const WholeMesh& /*mesh*/, int /*ticks*/) {}
  /// After a step of `dt` that has ended at `time`.
  virtual Effect after_step(const WholeMesh& /*mesh*/, double /*time*/, double /*dt*/) {
    return Effect::none;
  }

  /// Once all packages have acted: brings up to date what follows from the gas, which it must not
  /// change.
  virtual void settle(const WholeMesh& /*mesh*/, Occasion /*occasion*/) {}
  /// Whether something sudden is due by `time`. The mesh is then refined for as long as `flag` asks
  /// for that, and `apply_events` follows.
  virtual bool has_events(double /*time*/) { return false; }
  virtual void flag(const Mesh& /*mesh*/, double /*time*/, std::span<Flags> /*flags*/) const {}
  virtual Effect apply_events(const WholeMesh& /*mesh*/, double /*time*/) { return Effect::none; }

  /// Throws bad_input if it cannot act on the initial mesh and state.
  virtual void check_start(const WholeMesh& /*mesh*/) {}
  /// Before `history`.
  virtual void measure_history(const WholeMesh& /*mesh*/) {}
  /// With each row of the history.
  virtual void inspect(const WholeMesh& /*mesh*/, const Inspection& /*run*/) {}
  /// For `dispatch check`: of the initial state, with the time at which the run would end.
  virtual void preview(const WholeMesh& /*mesh*/, const Inspection& /*run*/) {}

  /// The speed to which it can have brought gas from rest, so that a step which has shrunk for that
  /// reason is not taken for one that has collapsed.
  virtual double explained_speed(double /*time*/) const { return 0; }
  /// The same for one that it has given at a stroke, however long the steps before were.
  virtual double sudden_speed() const { return 0; }
  /// One for each of its settings' `history_columns`. `added` is the total of the device's tally.
  virtual std::vector<double> history(const Unconserved<double>& /*added*/) const { return {}; }

  /// All ranks have all of them, in order of their identity.
  virtual std::vector<Particle> particles() const { return {}; }
  /// On the device for each patch, besides its declared fields.
  virtual std::size_t further_patch_bytes() const { return 0; }
  /// What a checkpoint must hold.
  virtual SavedValues saved() const { return {}; }
  /// False if `values` cannot be its own. Those of an older checkpoint may lack newer names.
  /// `same_physics` is false if the restart has changed any key of `physics` or `mesh`.
  virtual bool resume(const SavedValues& /*values*/, bool /*same_physics*/) { return true; }
  /// Converts the job's states if a checkpoint of `format` held them otherwise.
  virtual void upgrade(const Job& /*job*/, int /*format*/) const {}
};

/// False unless `values` holds as many numbers by that name.
inline bool read_saved(const SavedValues& values, const std::string& name,
                       std::span<double> numbers) {
  const auto found = values.find(name);
  if (found == values.end() || found->second.size() != numbers.size()) return false;
  std::ranges::copy(found->second, numbers.begin());
  return true;
}
inline bool read_saved(const SavedValues& values, const std::string& name, double& number) {
  return read_saved(values, name, {&number, 1});
}

}  // namespace dispatch
