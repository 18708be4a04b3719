// Looks for signs that a run's result is wrong although the run goes on.
#pragma once

#include "src/simulation/doubts.hpp"
#include "src/simulation/readout.hpp"

namespace dispatch {

/// All but `note_floors` and `log_final_sizes` are collective.
class Watch {
 public:
  Watch(const Problem& problem, Engine& engine, Readout& readout, Doubts& doubts)
      : problem_(problem), engine_(engine), readout_(readout), doubts_(doubts) {}

  /// Of the initial state: regions that set no cell.
  void inspect_regions();
  /// Of the initial state: a field that crosses a wall which reverses it.
  void inspect_walls();
  /// Of the initial state: what the packages can tell of the whole run.
  void preview_packages();

  /// Remembers where floors have added the most. The mesh must be that on which they acted.
  void note_floors(const Tally& tally, double time);
  void inspect(const Clock& clock, const Totals& totals);
  /// A warning gives the size at which it was first due, which may since have grown.
  void log_final_sizes() const;

 private:
  struct Worst {
    double amount = 0, time = 0;
    PatchKey key;
  };

  /// Warns if `where` holds in no cell beyond a side, which has that `outcome`.
  void inspect_beyond(int side, const CitedFormula& where, const std::string& outcome);
  void inspect_precision(const Inspection& run, double energy);
  void inspect_floors(const std::string& what, double added, double total, const Worst& worst);
  Inspection inspection(double time, const Totals& totals);

  const Problem& problem_;
  Engine& engine_;
  Readout& readout_;
  Doubts& doubts_;
  Worst most_mass_, most_energy_;  ///< On this rank.
  Doubts::ByKind grown_;           ///< The latest size of what has been warned of.
};

}  // namespace dispatch
