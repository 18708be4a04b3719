#pragma once

#include "patches/remesh.hpp"
#include "src/simulation/doubts.hpp"
#include "src/simulation/engine.hpp"
#include "src/simulation/flip_counter.hpp"

namespace dispatch {

/// Makes the mesh follow the problem's refinement rules. Every function is collective.
class Regridder {
 public:
  Regridder(const Problem& problem, Engine& engine, Doubts& doubts);

  /// Whether the mesh is to be adapted before the step after `clock`'s, which has that many
  /// `ticks`.
  bool is_due(const Clock& clock, int ticks) const;

  /// Splits the leaves that ask for it, without filling them. False if none does.
  bool deepen_initial_mesh();

  /// Refines and merges patches by one level at most, and keeps the rates up to date. False if
  /// nothing changes. `fastest` is the largest rate.
  bool adapt(double fastest);

  /// The same, but only refines, and only where the events that are due ask for it.
  bool deepen_for_events();
  /// Moves patches between ranks, with their time bins, if that would shorten a step by enough.
  void rebalance(TimeBins& bins);

 private:
  struct Origin {
    int patch;   ///< In the mesh before.
    int change;  ///< Of level.
  };

  enum class Purpose { start, regrid, events };

  /// The balanced level of each patch, ghosts included, or nothing if none would change.
  /// A criterion that is NaN is refused at the start, and later draws a warning.
  std::optional<std::vector<std::int8_t>> find_targets(std::vector<Flags> flags, Purpose purpose);
  bool move_to(const std::optional<std::vector<std::int8_t>>& found);
  std::vector<Flags> flags_from_rules(double fastest);
  std::vector<Flags> flags_from_criteria(double horizon);
  void report_undefined(std::span<const Flags> flags, bool at_start);
  void warn_of_flips(std::span<const std::int8_t> targets);
  /// For each own patch of the next mesh.
  static std::vector<Origin> origins_of_next(const Mesh& mesh,
                                             std::span<const std::int8_t> targets);
  /// Lets the packages and floors act on those that have just been made, and finds their rates.
  void complete_new_patches(std::span<const Origin> origins);
  void add_regions(std::span<Flags> flags) const;

  const Problem& problem_;
  Engine& engine_;
  Doubts& doubts_;
  FlipCounter flips_;
  Remesher remesher_;
  Buffer<Flags> flags_;
  PatchList refining_, changing_level_, new_patches_;
};

}  // namespace dispatch
