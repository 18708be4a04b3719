// Everything that is done to patches and depends on the equations. Each function queues launches
// for a bunch. Results stay on the device; arrays have an entry for each patch of the table.
#pragma once

#include <memory>

#include "patches/mesh/flags.hpp"
#include "physics/conditions.hpp"
#include "physics/integrands.hpp"
#include "physics/job.hpp"
#include "physics/model.hpp"
#include "physics/numerics/coupled_fields.hpp"
#include "physics/surroundings.hpp"

namespace dispatch {

class RuntimeCompiler;
class SharedMaximum;
struct LoadedFormula;
struct PointMasses;

/// What packages ask of the solver's kernel, besides what the layout says.
struct SolverRequests {
  CoupledFields fields;
  std::vector<Formula> acceleration;  ///< None, or one for each axis.
  bool adds_to_acceleration = false;  ///< Whether its scratch holds more than those formulas.
  /// On the device: the velocity of the box, which is taken from that of inflows. Null if at rest.
  const Double3* frame_velocity = nullptr;
  // For packages that feel gravity:
  bool attracts = false;  ///< Whether gas or sinks do. They fill that scratch before gravity adds.
  Double3 rotation{};     ///< The angular velocity of the frame.
  const PointMasses* point_masses = nullptr;  ///< On the device.
};

struct SolverSetup {
  Device& device;
  const Domain& domain;
  const Layout& layout;
  const SolverSettings& settings;
  const SolverRequests& requests;
  RuntimeCompiler& compiler;
  const InitialState& initial;
  const Surroundings& surroundings;
  std::span<const Formula> integrands;  ///< Of the user's sums.
  std::span<const Formula> maximised;   ///< For the user's minima and maxima.
  std::span<const Formula> stop;        ///< None, or a condition for the end of the run.
  std::span<const Criterion> criteria;
  int levels = 0;
};

/// The work of packages that the solver's kernel does as it goes. They do the rest themselves.
struct Fused {
  bool gravity = false;
  bool accelerations = false;  ///< Whether it finds them itself, and so needs none in scratch.
  int scalars = 0;             ///< The first ones.
  bool dual_energy = false;
};

/// The part of a solver that reconstructs, and so depends on the scheme. Its launches need halos.
class Integrator {
 public:
  virtual ~Integrator() = default;

  /// False if it needs kernels from NVRTC, and has not got them.
  virtual bool has_kernels() const = 0;
  virtual Fused fused() const = 0;
  /// Takes one substep, and writes the table's rates.
  virtual void advance(const Job& job) const = 0;
  /// Makes the substep first order around the cells marked in this round.
  virtual void correct_fluxes(const Job& job, int round) const = 0;
};

class Solver {
 public:
  virtual ~Solver() = default;

  virtual const Integrator& integrator() const = 0;
  /// The power of 1/dx by which the rate of a given state grows: 1 for waves, 2 for diffusion.
  virtual int rate_order() const = 0;

  /// Evaluates the initial formulas.
  virtual void initialise(const Job& job) const = 0;
  /// Of every evolved field, as if there were no inflows.
  virtual void fill_halos(const Job& job) const = 0;
  virtual void fill_inflows(const Job& job) const = 0;
  /// Writes the table's rates.
  virtual void measure(const Job& job, Moment moment) const = 0;
  /// Raises them to those of the gas that inflows give at that moment.
  virtual void measure_inflows(const Job& job, Moment moment) const = 0;
  /// Marks the cells that the substep has left inadmissible. Round 0 clears the marks.
  virtual void mark_failures(const Job& job, int round) const = 0;
  virtual void apply_floors(const Job& job, Moment moment, Coverage coverage) const = 0;
  /// Adds to `kIntegrands` sums, and raises the extremes.
  virtual void integrate(const Job& job, ExactSum* sums, FieldExtremes* extremes) const = 0;
  /// Adds to a sum for each of the set-up's integrands.
  virtual void integrate_formulas(const Job& job, ExactSum* sums) const = 0;
  /// Raises a maximum for each of the formulas that the set-up has `maximised`.
  virtual void maximise_formulas(const Job& job, SharedMaximum* maxima) const = 0;
  /// Adds to a sum the integral of the set-up's condition to stop.
  virtual void integrate_stop(const Job& job, ExactSum* sum) const = 0;
  /// Tests the criteria, with a buffer as wide as signals travel in `horizon`. Needs halos.
  virtual void flag(const Job& job, double horizon, Flags* flags) const = 0;
  /// Fills each patch's children. Needs halos.
  virtual void refine(const Job& job, std::byte* const* child_slots) const = 0;
  /// Writes one primitive variable, or kPotentialVariable, at cell centres: patch after patch in
  /// the order of the bunch.
  virtual void extract(const Job& job, int variable, std::byte* values) const = 0;
  /// The same for a formula, which may use the state.
  virtual void evaluate(const Job& job, const LoadedFormula& formula, double* values) const = 0;
};

/// Defined in solver_for.hpp, and instantiated in one .cu file for each set of equations.
template <class Equations>
std::unique_ptr<Solver> make_solver_of(const SolverSetup& setup);

template <class InSingle, class InDouble>
std::unique_ptr<Solver> make_solver_for(const SolverSetup& setup) {
  return setup.settings.precision == Precision::float32 ? make_solver_of<InSingle>(setup)
                                                        : make_solver_of<InDouble>(setup);
}

}  // namespace dispatch
