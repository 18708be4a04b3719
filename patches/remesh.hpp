// Changing the mesh under the fields. Each function is collective, needs all patches at one time,
// and leaves the state whole if it runs out of memory.
#pragma once

#include <functional>

#include "patches/exchange/exchange.hpp"

namespace dispatch {

/// How many leaves take the place of one: its children, itself, or for a first child its parent.
int successors(const Tree& tree, int leaf, int target_level);

/// Gives the fields a new mesh whose state is still to be written.
void lay_out(Fields& fields, std::shared_ptr<const Tree> tree);

/// Moves the patches whose owner changes, and only those, each with its entry in `rates`.
/// False if there is none.
bool migrate(Fields& fields, Exchange& exchange, std::vector<int> owners,
             std::vector<double>& rates);

/// The owners with every family that is to merge on the rank of its first child.
std::vector<int> owners_for_merging(const Mesh& mesh, std::span<const std::int8_t> target_levels);

/// Refines and merges patches in place.
class Adapter {
 public:
  /// Fills state 0 of the slots that a table on the device lists: 2^dimensions for each patch.
  using Refine = std::function<void(std::byte* const* child_slots)>;

  explicit Adapter(Device& device) : child_slots_(device), mergers_(device) {}

  /// Moves each leaf to its target level. Families that merge must be on one rank.
  void adapt(Fields& fields, std::span<const std::int8_t> target_levels, const Refine& refine);

 private:
  Buffer<std::byte*> child_slots_;
  Buffer<Merger> mergers_;
};

}  // namespace dispatch
