// What a problem's snapshots hold, in which precision and in which units.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "io/problem.hpp"

namespace dispatch {

struct StoredVariable : Variable {
  int number = 0;                       ///< Among the solver's variables.
  double factor = 1;                    ///< From the run's units to the file's.
  std::optional<Formula> formula = {};  ///< In place of `number`.
  std::string unit = {};  ///< In the file, as unyt reads it. Empty if the problem has none.
};

/// yt takes a FLASH file for cgs, so a problem that has units is stored in those.
struct SnapshotContents {
  explicit SnapshotContents(const Problem& problem);

  std::size_t patch_bytes() const { return domain.cells_per_patch() * bytes_per_value(precision); }
  /// Turns the run's values into the file's, in place. Returns the part that they then take.
  std::span<std::byte> convert(const StoredVariable& variable, std::span<std::byte> values) const;

  std::optional<Units> units;
  Domain domain;  ///< In the file's units, as are the parameters.
  std::map<std::string, double> parameters;
  double time_factor = 1;
  Precision run_precision, precision;
  std::vector<StoredVariable> variables;
  std::optional<double> molecular_weight;  ///< In protons, if the gas has a temperature in K.
};

}  // namespace dispatch
