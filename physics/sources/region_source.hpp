#pragma once

#include "patches/platform/device_sums.hpp"
#include "physics/package.hpp"
#include "physics/sources/region_kernels.hpp"
#include "physics/sources/settings.hpp"

namespace dispatch {

/// A source with rates, total rates or a held state. It remembers which patches its region touches.
/// If that varies, a total keeps to the cells of the middle of each step, and so is delivered
/// exactly with any substeps.
class RegionSource {
 public:
  RegionSource(const Source& source, const PackageSetup& setup, KernelModule& module,
               SourceTally* tally);

  /// Asks a module for the kernels of all such sources.
  static void add_kernels(KernelModule& module, Precision precision, bool any_is_stiff);

  /// Collective. Finds the region at `time`, if the mesh has changed or the region may have.
  void search(const WholeMesh& mesh, double time);
  /// Throws bad_input if the last search has found no cell of a region that never moves.
  void require_cells(double time) const;
  /// Has something to say if a total has had no cell to go to.
  std::optional<std::string> doubt() const;

  void apply(const Job& job, bool measures) const;
  void foresee(const Job& job, double span) const;
  bool is_stiff() const { return source_.stiffness != Formula{}; }
  /// Raises the table's rates, so that a substep is short against the time in which its rates
  /// answer to their own effect.
  void write_least_rates(const Job& job) const;
  const Source& source() const { return source_; }
  bool varies_in_time() const { return loaded_.terms.graph->uses(Operation::time); }

 private:
  const CitedFormula& where() const { return source_.terms[source_term::kWhere]; }
  bool is_total() const { return source_.kind == Source::Kind::total_rates; }

  const Source& source_;
  KernelModule& module_;
  SourceTally* tally_;
  LoadedSource loaded_;
  LoadedFormulas stiffness_;
  bool moves_;  ///< Whether the region depends on the time or the state.
  DeviceSums sum_;
  double volume_ = 0;
  std::int64_t mesh_version_ = -1;
  std::optional<double> first_time_empty_;
};

}  // namespace dispatch
