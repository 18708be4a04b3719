// What a set of equations tells the rest of the program about itself.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "patches/geometry.hpp"
#include "physics/formula/dimension.hpp"

namespace dispatch {

class Package;
class Solver;
struct PackageSetup;
struct SolverSetup;

/// A number under `physics` in the problem file.
struct Parameter {
  std::string name;
  std::optional<double> fallback;           ///< The default; without one the key is required.
  double above = 0;                         ///< The value must be finite and greater than this.
  std::string advice;                       ///< Ends the message that refuses a value.
  std::optional<Dimension> dimension = {};  ///< An outside project cannot state one.
  std::string help = {};                    ///< One line. Without it, the advice serves.
};

/// A primitive variable: what users set, see in snapshots and name in formulas.
struct Variable {
  std::string name;       ///< In formulas and messages: `velocity_x`.
  std::string key;        ///< Under `initial`: `velocity`.
  int component = -1;     ///< Its place in that key's list of three, or -1 for a scalar.
  std::string dataset;    ///< In snapshots: `velx`.
  std::string vtk_name;   ///< In the snapshot's VTK view.
  bool required = false;  ///< Otherwise it starts at 0.
  bool positive = false;
  Dimension dimension = {};
  std::string meaning = {};  ///< Of the key, for its help, where its name does not say it.
};

/// What a key or a package may need of the equations.
enum class Capability {
  none,
  gas,            ///< The first variables are a density and a velocity.
  adiabatic_gas,  ///< An ideal one with the parameter `gamma`, whose next variable is the pressure.
  magnetic_field,
  riemann_solver,
  known_variables,  ///< What the variables mean is known, and so are their dimensions.
};

using SourceTermMaker = std::function<std::unique_ptr<Package>(const PackageSetup&)>;

struct Model {
  std::string name;  ///< The value of `physics.equations`.
  std::vector<Parameter> parameters;
  std::vector<Variable> variables;
  /// The first is the default. If there is none, `solver.riemann` and `solver.limiter` do nothing.
  std::vector<std::string> riemann_solvers;
  /// Whether the last three variables are a magnetic field, stored on faces.
  bool magnetic = false;
  std::unique_ptr<Solver> (*make_solver)(const SolverSetup&) = nullptr;
  std::vector<SourceTermMaker> source_terms = {};  ///< Of outside projects. They act in this order.
  /// See Capability. An outside project's law has none, whatever its variables are called.
  bool gas = false, adiabatic_gas = false, known_variables = false;

  bool has(Capability capability) const;
};

/// Every set of equations. The first is the default. Those that share a name differ in their
/// parameters, and the first of them is taken unless a parameter of another is given.
std::span<const Model> models();
/// Must come before any problem is read.
void add_model(Model model);

constexpr int kMaxScalars = 8;
/// By how much the fractions that a user gives may miss a sum of 1.
constexpr double kFractionsTolerance = 1e-6;

enum class Limiter { mc, minmod };
enum class Reconstruction { linear, parabolic };

struct SolverSettings {
  const Model* model = nullptr;
  std::map<std::string, double> parameters;  ///< One for each of the model's.
  Precision precision = Precision::float32;  ///< Of the state.
  bool mixed = false;  ///< Whether a state in double precision has its fluxes in single.
  Reconstruction reconstruction = Reconstruction::linear;
  std::string riemann;
  Limiter limiter = Limiter::mc;
  bool dual_energy = false;
  bool has_potential = false;  ///< Whether the gas attracts itself.
  std::vector<std::string> scalars;
  unsigned fractions = 0;  ///< A bit for each of the scalars that together sum to 1.

  /// That of `half_slope`.
  double steepness() const { return limiter == Limiter::mc ? 1 : 0.5; }
  int halo() const { return reconstruction == Reconstruction::linear ? kHalo : kWideHalo; }
  /// As in the problem file.
  const char* precision_word() const { return mixed ? "mixed" : precision_name(precision); }
  /// Dual energy is a further scalar: the internal energy.
  int stored_scalars() const { return static_cast<int>(scalars.size()) + (dual_energy ? 1 : 0); }
  /// The model's, then the scalars.
  std::vector<Variable> variables() const;
  /// None unless there is one, and the scalars have left its names free.
  std::optional<Variable> potential() const;
  /// `variables`, then any potential.
  std::vector<Variable> shown_variables() const;
};

}  // namespace dispatch
