// The arrays of a multigrid hierarchy over all leaves, and the messages of a cycle.
#pragma once

#include "patches/exchange/box_cargo.hpp"
#include "patches/grids/ladder.hpp"
#include "patches/grids/node.hpp"

namespace dispatch {

struct NodeList;

class Hierarchy {
 public:
  /// A run of own nodes.
  struct Run {
    int first = 0, count = 0;
  };

  /// Only the periodic sides of `domain` count as such. Leaves have their residual in a cached
  /// field.
  Hierarchy(Device& device, const Domain& domain, Precision precision, FieldPlace leaf_residuals);

  /// Collective. After any change of the mesh.
  void rebuild(const Fields& fields, Channel& channel);

  const Ladder& ladder() const { return ladder_; }
  /// These are on the device.
  const GridNode* nodes() const { return nodes_.data(); }
  const int* nodes_of_patches() const { return nodes_of_patches_.data(); }
  const GridNode& bottom() const { return bottom_; }
  Run all_on(int level) const { return grid(level).all; }
  Run parents_on(int level) const { return grid(level).parents; }

  /// Takes what the nodes of a level have restricted to the owners of their parents.
  const Cargo& restricted(int level) const { return grid(level).restricted; }
  /// The borders of all levels.
  const Cargo& residuals() const { return residuals_; }
  /// What the next finer level needs of this one.
  const Cargo& corrections(int level) const { return grid(level).corrections; }
  /// Collective. The same as `restricted` for the bottom, which must have been cleared.
  void gather_bottom(const Stream& stream);

 private:
  struct Grid {
    BoxCargo restricted, corrections;
    Run all{}, parents{};
  };

  const Grid& grid(int level) const { return grids_[level - ladder_.bottom()]; }
  Grid& grid(int level) { return grids_[level - ladder_.bottom()]; }
  void place_arrays(NodeList& list, const Fields& fields);
  void find_runs(const NodeList& list, const Fields& fields);
  void plan_messages(const NodeList& list, int dimensions, bool as_owner);

  Device& device_;
  Ladder ladder_;
  FieldPlace leaf_residuals_;
  Buffer<float> arrays_;
  Buffer<GridNode> nodes_;
  Buffer<int> nodes_of_patches_;
  GridNode bottom_{};
  std::vector<Grid> grids_;
  BoxCargo residuals_;
};

}  // namespace dispatch
