// Everything that is done to patches and depends on the equations. Each function queues one
// launch for a bunch. Results stay on the device; arrays have an entry for each patch of the table.
#pragma once

#include <memory>

#include "patches/mesh/flags.hpp"
#include "patches/platform/stream.hpp"
#include "patches/table.hpp"
#include "physics/conditions.hpp"
#include "physics/integrands.hpp"
#include "physics/model.hpp"
#include "physics/surroundings.hpp"

namespace dispatch {

class Gravity;
struct LoadedFormula;

struct SolverSetup {
  Device& device;
  const Domain& domain;
  const SolverSettings& settings;
  const InitialState& initial;
  const Surroundings& surroundings;
  std::span<const Criterion> criteria;
  int levels = 0;
  bool multirate = false;  ///< Whether patches may have flux registers.
};

struct FieldExtremes {
  double divergence = 0;  ///< The largest |div B| dx.
  double field = 0;       ///< The largest |B|.
};

/// Where a launch works, and on what.
struct Job {
  const Stream& stream;
  const PatchTable& table;
  Bunch bunch;
};

class Solver {
 public:
  virtual ~Solver() = default;

  virtual Layout layout() const = 0;
  /// The power of 1/dx by which the rate of a given state grows: 1 for waves, 2 for diffusion.
  virtual int rate_order() const = 0;

  /// Null without any.
  virtual const Gravity* gravity() const = 0;

  /// Evaluates the initial formulas.
  virtual void initialise(const Job& job) const = 0;
  virtual void fill_halos(const Job& job) const = 0;
  /// Takes one substep, and writes the table's rates. Needs halos.
  virtual void advance(const Job& job) const = 0;
  /// Writes the table's rates.
  virtual void measure(const Job& job, Moment moment) const = 0;
  /// Raises them to those of the gas that inflows give at that moment.
  virtual void measure_inflows(const Job& job, Moment moment) const = 0;
  /// Marks the cells that the substep has left inadmissible. Round 0 clears the marks.
  virtual void mark_failures(const Job& job, int round) const = 0;
  /// Makes the substep first order around the cells marked in this round. Needs halos.
  virtual void redo(const Job& job, int round) const = 0;
  virtual void apply_floors(const Job& job, Moment moment, Coverage coverage) const = 0;
  /// Adds to `kIntegrands` sums, and raises the extremes.
  virtual void integrate(const Job& job, ExactSum* sums, FieldExtremes* extremes) const = 0;
  /// Tests the criteria, with a buffer as wide as signals travel in `horizon`. Needs halos.
  virtual void flag(const Job& job, double horizon, Flags* flags) const = 0;
  /// Fills each patch's children. Needs halos.
  virtual void refine(const Job& job, std::byte* const* child_slots) const = 0;
  /// Writes one primitive variable at cell centres, patch after patch in the order of the bunch.
  virtual void extract(const Job& job, int variable, std::byte* values) const = 0;
  /// The same for a formula, which may use the state.
  virtual void evaluate(const Job& job, const LoadedFormula& formula, double* values) const = 0;
};

/// Acts on patches whose substep has just ended, after their flux corrections.
class SourceTerm {
 public:
  virtual ~SourceTerm() = default;

  /// Advances `table.start(record)` over `table.elapsed(record)`, which ends at the tick's time.
  virtual void apply(const Job& job) const = 0;

  /// What `foresee` writes to the table's rates.
  enum class Forecast {
    none,   ///< The term makes no signal faster.
    gains,  ///< The most by which the rate of any cell would grow.
    rates,  ///< The rates themselves.
  };
  virtual Forecast forecast() const = 0;
  virtual bool varies_in_time() const = 0;
  /// Between steps: what the term would do over `span` if it stayed as it is at the tick's time.
  /// The current state stays as it is.
  virtual void foresee(const Job& job, const Solver& solver, double span) const = 0;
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
