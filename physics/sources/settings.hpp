// What the problem file says about sources, in the run's units.
#pragma once

#include <filesystem>

#include "physics/input/node.hpp"
#include "physics/package_settings.hpp"
#include "physics/sources/terms.hpp"

namespace dispatch {

struct TimedEvent {
  double time = 0;
  Double3 position{};
  double mass = 0, energy = 0;
};

/// It is read when a run starts, since it is too large for problem.yaml and the checkpoints.
struct EventFile {
  std::filesystem::path path;
  input::Node named_by;
  /// The units of its time, length, mass and energy. Nothing where they are not known.
  std::array<std::optional<double>, 4> units;
};

struct Source {
  enum class Kind { rates, total_rates, hold, events };

  std::string name;
  std::string place;  ///< "file:line", to begin a message.
  Kind kind = Kind::rates;
  /// By `source_term`. For events they are numbers, the totals of each.
  std::vector<CitedFormula> terms;
  GivenTerms given;
  double sampled_volume = 1;  ///< Over which its rates are spread, as the reader estimates it.
  Formula stiffness;          ///< Of its rates, as `stiffness_of` gives it.

  std::vector<TimedEvent> events;
  std::optional<EventFile> file;
  std::optional<double> radius;
  int finest_level = kMaxLevels;

  std::array<std::string, 2> columns() const { return {name + "_mass", name + "_energy"}; }
};

struct SourceSettings final : PackageSettings {
  static constexpr std::size_t kMostSources = 64, kMostEvents = 100'000;

  std::vector<Source> sources;

  std::string name() const override { return "sources"; }
  std::unique_ptr<Package> make(const PackageSetup& setup) const override;
  std::vector<std::string> history_columns() const override;
  std::vector<CitedFormula> formulas() const override;
  /// Refuses a source whose column is taken.
  void check(const WholeProblem& problem) const override;
  std::optional<double> power_density(const FormulaPoint& at) const override;
  double mass_rate(const FormulaPoint& at) const override;
};

}  // namespace dispatch
