// The reading side of a physics package. A package keeps its keys and its reader in
// physics/<name>/keys.cpp, and is listed in physics/packages.cpp.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "physics/formula/quantity.hpp"
#include "physics/input/cited_formula.hpp"
#include "physics/input/key.hpp"
#include "physics/input/warning.hpp"

namespace dispatch {

class Package;
struct Domain;
struct PackageSetup;
namespace input {
class Section;
struct PackageInput;
}  // namespace input

/// What the problem file says about one package that is switched on, in the run's units.
class PackageSettings {
 public:
  /// What is known only once all of the file is read.
  struct WholeProblem {
    const Domain& domain;
    double end_time;
    std::span<const std::shared_ptr<const PackageSettings>> packages;
    std::span<const std::string> columns;  ///< Of the history, each as often as it is asked for.
    std::vector<Warning>& warnings;
  };

  virtual ~PackageSettings() = default;

  virtual std::string name() const = 0;
  /// The package at run time, which may borrow these settings.
  virtual std::unique_ptr<Package> make(const PackageSetup& setup) const = 0;
  /// Those that it adds to history.csv. Each gives way to a user's sum of the same name.
  virtual std::vector<std::string> history_columns() const { return {}; }
  /// Of those whose names do not end in `mass` or `energy`.
  virtual Dimension column_dimension() const { return {}; }
  /// Further names for the formulas of outputs and criteria.
  virtual std::map<std::string, Quantity> quantities() const { return {}; }
  /// Those that act during the run. The step follows them in time, and a failure may blame them.
  virtual std::vector<CitedFormula> formulas() const { return {}; }
  /// By path, the value of each of its keys that is `RestartRule::fixed`, as a message would show
  /// it.
  virtual std::map<std::string, std::string> fixed_values() const { return {}; }
  /// May warn, or throw bad_input.
  virtual void check(const WholeProblem& /*problem*/) const {}

  // The choice of precision asks these, at points of the initial state.
  /// False if it only carries something along with the gas.
  virtual bool acts_on_gas() const { return true; }
  /// What it gives to an adiabatic gas per unit volume and time, if that can be told.
  virtual std::optional<double> power_density(const FormulaPoint& /*at*/) const { return {}; }
  /// The mass that it adds per unit volume and time.
  virtual double mass_rate(const FormulaPoint& /*at*/) const { return 0; }
  /// That with which it smooths a primitive variable.
  virtual double diffusivity(const FormulaPoint& /*at*/, int /*variable*/) const { return 0; }
  /// What it would give to gas that falls freely.
  virtual Double3 acceleration(const FormulaPoint& /*at*/) const { return {}; }
};

/// The names that a further variable must leave free.
struct TakenNames {
  std::vector<std::string> of_variables, of_columns;
};

struct PackageKind {
  std::string name;
  std::vector<input::Key> keys;
  /// Null if the package is off. If it has keys, called only if the equations take one of them.
  std::shared_ptr<const PackageSettings> (*read)(const input::PackageInput&) = nullptr;

  /// For a package that adds passive scalars. Their names are keys of `initial` and of inflows, so
  /// this comes before the keys are checked, and must leave the tree as it is.
  std::vector<std::string> (*read_scalar_names)(const input::Section& root,
                                                const TakenNames&) = nullptr;
  /// Names that a user's sum may not have, even if the package is off. A new package leaves this
  /// out, so that every file that was accepted still is.
  std::vector<std::string> (*reserved_columns)(const SolverSettings&) = nullptr;
  /// For a package that has a key by the name of each scalar.
  input::Key (*key_of_scalar)(const std::string& name) = nullptr;
};

/// Each package specialises this for its settings.
template <class Settings>
PackageKind kind_of();

/// In the order in which they are read, and in which they act.
std::span<const PackageKind> package_kinds();

}  // namespace dispatch
