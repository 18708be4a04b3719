// What writers need of a running simulation.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "patches/mesh/catalogue.hpp"
#include "physics/formula/formula.hpp"
#include "physics/particle.hpp"
#include "scheduler/clock.hpp"

namespace dispatch {

/// `first` and `count` select among this rank's own leaves.
class FieldSource {
 public:
  virtual ~FieldSource() = default;

  virtual const Clock& clock() const = 0;
  /// Collective.
  virtual Catalogue catalogue() const = 0;
  virtual int own_count() const = 0;

  /// One of the model's variables at cell centres, as (count, nz, ny, nx) in the run's precision.
  virtual void read_variable(int variable, int first, int count, std::span<std::byte> out) = 0;

  /// The same for a formula. `prepare_for` must have been called since the last step.
  virtual void read_formula(const Formula& /*formula*/, int /*first*/, int /*count*/,
                            std::span<std::byte> /*out*/) {}
  /// Collective.
  virtual void prepare_for(const Formula& /*formula*/) {}

  /// The size of all that a patch needs to go on, on the CPU or the GPU alike.
  virtual std::size_t state_bytes() const = 0;
  /// `state_bytes()` for each patch, a whole number of values in the run's precision.
  virtual void read_state(int first, int count, std::span<std::byte> out) = 0;
  /// The signal rate that sets the next step, for each own leaf.
  virtual std::span<const double> rates() const = 0;
  /// Those of all ranks.
  virtual std::vector<Particle> particles() const { return {}; }
};

struct HistoryColumn {
  std::string name;
  double value = 0;  ///< Counts print as integers, and are exact up to 2^53.
};

/// The integrals of history.csv.
struct Totals {
  double mass = 0;
  Double3 momentum{};
  double energy = 0;  ///< For heat, the integral of the temperature.
  double kinetic_energy = 0;
  double magnetic_energy = 0;
  double div_b = 0;
  std::int64_t fallback_cells = 0;
  double floor_mass = 0;
  double floor_energy = 0;
  std::vector<HistoryColumn> sums{};      ///< The scalars' masses, then the user's sums.
  std::vector<HistoryColumn> sources{};   ///< The columns of the packages.
  std::vector<HistoryColumn> extremes{};  ///< The user's minima and maxima.
};

}  // namespace dispatch
