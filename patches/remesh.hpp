// Changing the mesh under the fields. Each function is collective, needs all patches at one time,
// and leaves the state whole if it runs out of memory.
#pragma once

#include "patches/exchange/exchange.hpp"
#include "patches/mesh/next_mesh.hpp"

namespace dispatch {

/// Gives the fields a new mesh whose state is still to be written.
void lay_out(Fields& fields, Mesh mesh);

class Remesher {
 public:
  /// Fills state 0 of the slots that a table on the device lists: 2^dimensions for each patch.
  using Refine = std::function<void(std::byte* const* child_slots)>;

  /// Is told of the families, on the device, whose states have just been merged.
  using Merged = std::function<void(std::span<const Merger>)>;

  Remesher(Fields& fields, Exchange& exchange);

  /// Moves each leaf to its target level, in place. Ghost patches have targets too.
  void adapt(std::span<const std::int8_t> target_levels, const Refine& refine,
             const Merged& merged);
  /// Moves the patches whose owner changes, and only those.
  Move migrate(const Partition& partition);

 private:
  /// Takes each child that merges to the ghost patch for it on the rank of the first.
  Route route_to_first_children(std::span<const int> next_owners) const;
  void reserve(const Route& route);

  Fields& fields_;
  Channel& channel_;
  LoadedRoute route_;
  Buffer<std::byte*> child_slots_;
  Buffer<Merger> mergers_;
  Buffer<PatchRecord> arriving_;
};

}  // namespace dispatch
