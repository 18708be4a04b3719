// A problem file, checked and turned into types.
#pragma once

#include <filesystem>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/output_settings.hpp"
#include "io/units.hpp"
#include "patches/domain.hpp"
#include "physics/conditions.hpp"
#include "physics/model.hpp"
#include "physics/package_settings.hpp"
#include "physics/surroundings.hpp"
#include "scheduler/settings.hpp"
#include "scheduler/step_choice.hpp"

namespace dispatch {

struct RefinedRegion {
  Double3 lower{0, 0, 0};
  Double3 upper{1, 1, 1};
  int level = 0;
};

struct Refinement {
  int levels = 0;  ///< Above the root grid.
  std::vector<Criterion> criteria;
  std::vector<RefinedRegion> regions;
  std::vector<std::string> criterion_sources;  ///< "file:line: key = <text>", to begin a message.
};

/// Under this share of the energy, single precision keeps no more than two digits of the pressure.
constexpr double kLeastHeatInSingle = 100 * std::numeric_limits<float>::epsilon();

struct InitialFile {
  std::filesystem::path path;
  std::string source;  ///< "file:line: initial.file = <text>", to begin a message.
};

/// `time.stop_when`.
struct StopCondition {
  /// The state that it sees if it is `of_sinks`.
  enum Total { kSinks, kSinkMass };

  Formula condition;
  std::string source;
  bool of_sinks = false;  ///< Otherwise it is tested in every cell.
};

struct Problem {
  std::string name;
  std::optional<Units> units;
  Domain domain;
  SolverSettings solver;
  /// pressure / (density temperature), if the file speaks of the temperature of a gas.
  std::optional<double> gas_constant;
  double cfl = 0.8;
  InitialState initial;
  std::optional<InitialFile> initial_file;  ///< Opened only when a run starts.
  /// Those that are switched on, in the order of `package_kinds`.
  std::vector<std::shared_ptr<const PackageSettings>> packages;
  Surroundings surroundings;
  SchedulerSettings scheduler;
  double end_time = 0;
  std::optional<std::int64_t> max_steps;
  std::optional<StopCondition> stop;
  double max_dt = std::numeric_limits<double>::infinity();
  double least_step_share = 1e-4;  ///< Of what dt has been. Below it, the step has collapsed.
  Stepping stepping = Stepping::global;
  Refinement refinement;
  OutputSettings output;

  /// "file:line: initial.density = <text>" for each variable and scalar, to begin a message.
  std::vector<std::string> initial_sources;
  /// Where each of `initial.regions` sets a variable that no later one sets again.
  std::vector<CitedFormula> initial_regions;
  std::array<std::vector<CitedFormula>, 6> inflow_regions;  ///< The same on each side.
  /// Those that act during the run: of the packages, and of the inflow on each side.
  std::vector<CitedFormula> source_formulas;
  std::array<std::vector<CitedFormula>, 6> inflow_formulas;  ///< `where`, then the variables.

  bool precision_is_given = false, units_are_given = false;
  std::vector<std::string> notes;  ///< What the reader has chosen, for the log.
  std::vector<Warning> warnings;

  /// A step is 2^this ticks.
  int step_depth() const { return stepping == Stepping::local ? deepest_step(domain) : 0; }
  /// Whether it is a gas that stores an energy.
  bool is_adiabatic() const { return solver.model->has(Capability::adiabatic_gas); }

  /// Null if that package is off.
  template <class Settings>
  const Settings* find() const {
    for (const auto& package : packages) {
      if (const auto* settings = dynamic_cast<const Settings*>(package.get())) return settings;
    }
    return nullptr;
  }

  /// The input with overrides and defaults filled in. Reading it gives this problem again.
  std::string resolved_yaml;
};

/// `overrides` are KEY=VALUE, as given to --set. Throws bad_input.
Problem read_problem(const std::filesystem::path& file,
                     std::span<const std::string> overrides = {});

/// The same for the text of a file. `file` names it in messages and gives the default name.
Problem parse_problem(const std::string& text, const std::filesystem::path& file,
                      std::span<const std::string> overrides = {});

}  // namespace dispatch
