// Gives new patches a potential and a rate, which a cycle then corrects.
#pragma once

#include "patches/transfers.hpp"
#include "physics/self_gravity/surroundings.hpp"

namespace dispatch::poisson {

/// The items are the children of the patches of a bunch.
template <class Real>
struct RefinePotential {
  PatchTable table;
  Bunch bunch;
  std::byte* const* child_slots;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const Layout& layout = table.layout;
    const int patch = bunch.patches[item >> layout.dimensions];
    const int child = item & ((1 << layout.dimensions) - 1);
    const auto from = StoredPotential<Real>::in(table, table.records[patch].slot);
    const auto to =
        StoredPotential<Real>::in(table, child_slots[(patch << layout.dimensions) + child]);
    if (team.lane == 0) *to.header = *from.header;
    for_each_cell(layout.cells(), team, [&](const Int3& at) {
      const Int3 cell =
          layout.patch / 2 * child_offset(child) + Int3{at[0] / 2, at[1] / 2, at[2] / 2};
      const Int3 half{at[0] % 2, at[1] % 2, at[2] % 2};
      const int number = layout.cells().number(at);
      to.values[number] = at_child(layout, cell, half, -1, [&](int n) { return from.values[n]; });
      to.rates[number] = at_child(layout, cell, half, -1, [&](int n) { return from.rates[n]; });
    });
  }
};

/// A parent takes the offsets of its first child.
template <class Real>
struct MergePotential {
  PatchTable table;
  const Merger* children;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const Layout& layout = table.layout;
    const auto of_child = [&](int n) {
      return StoredPotential<Real>::in(table, table.records[children[n].child].slot);
    };
    const int family = 1 << layout.dimensions, child = item % family;
    const auto from = of_child(item),
               to = StoredPotential<Real>::in(table, children[item].parent_slot);
    const PotentialHeader& first = *of_child(item - child).header;
    if (child == 0 && team.lane == 0) *to.header = first;
    const auto jump = static_cast<Real>(from.header->offset - first.offset);
    const auto rate_jump = static_cast<float>(from.header->rate_offset - first.rate_offset);
    const Box cells = layout.cells();
    const unsigned axes = axes_but(layout.dimensions, kCellCentred);
    for_each_cell(coarsened(cells, layout.dimensions), team, [&](const Int3& at) {
      const int number = cells.number(at + layout.patch / 2 * child_offset(child));
      const auto mean = [&](auto* fine) {
        return fine_mean(layout.block(fine, cells, layout.patch), 0, 2 * at, kCellCentred, axes);
      };
      to.values[number] = jump + mean(from.values);
      to.rates[number] = rate_jump + mean(from.rates);
    });
  }
};

}  // namespace dispatch::poisson
