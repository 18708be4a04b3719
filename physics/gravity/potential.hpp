// The potential of the gas's own gravity, as each patch keeps it.
#pragma once

#include "patches/table.hpp"
#include "physics/numerics/real.hpp"

namespace dispatch {

/// A patch keeps differences from offsets in double precision, so that no digits are lost however
/// deep the potential is.
struct PotentialHeader {
  double offset, rate_offset;
  double time;  ///< Of the latest solve.
  /// What the cycle in progress moves from the differences into the offsets.
  double lift, rate_lift;
  // From the latest solve between steps:
  double mean_density;
  double pull;  ///< The largest sum over the axes of |g| / dx.
};

template <class Real>
struct StoredPotential {
  Real* values;
  float* rates;  ///< Of change.
  PotentialHeader* header;

  HOST_DEVICE static int bytes(int cells) {
    return static_cast<int>(cells * (sizeof(Real) + sizeof(float)) + sizeof(PotentialHeader));
  }
  HOST_DEVICE static StoredPotential in(const PatchTable& table, std::byte* slot) {
    return from(table.layout, reinterpret_cast<Real*>(table.kept(slot, table.layout.potential)));
  }
  HOST_DEVICE static StoredPotential from(const Layout& layout, Real* values) {
    const int cells = layout.cells().count();
    auto* rates = reinterpret_cast<float*>(values + cells);
    return {values, rates, reinterpret_cast<PotentialHeader*>(rates + cells)};
  }

  // The two parts of the potential, extrapolated `ahead` of the latest solve.
  HOST_DEVICE Real difference(int cell, Real ahead) const {
    return multiply_add(ahead, static_cast<Real>(rates[cell]), values[cell]);
  }
  HOST_DEVICE double offset(double ahead) const {
    return multiply_add(ahead, header->rate_offset, header->offset);
  }
};

/// The change from cell to cell along an axis, to second order, from one patch alone.
/// `value(number)` gives that of a cell.
template <class Value>
HOST_DEVICE auto slope_within(const Layout& layout, const Int3& cell, int axis,
                              const Value& value) {
  const int number = layout.cells().number(cell), index = State<int, 3>{cell}.pick(axis);
  const int step = axis == 0 ? 1 : axis == 1 ? layout.patch : layout.patch * layout.patch;
  using V = decltype(value(0));
  const int inward = index == 0 ? 1 : index == layout.patch - 1 ? -1 : 0;
  const int middle = number + inward * step;
  const V centre = value(middle), above = value(middle + step) - centre;
  const V below = centre - value(middle - step);
  return multiply_add(V(-inward), above - below, product(V(0.5), above + below));
}

/// Calls `function` with a zero of the run's precision, in a kernel.
template <class Function>
HOST_DEVICE auto in_run_precision(const PatchTable& table, const Function& function) {
  return table.layout.precision == Precision::float32 ? function(0.0F) : function(0.0);
}

HOST_DEVICE double potential_in(const PatchTable& table, const PatchRecord& record,
                                const Int3& cell, double time) {
  return in_run_precision(table, [&](auto zero) {
    using Real = decltype(zero);
    const auto stored = StoredPotential<Real>::in(table, record.slot);
    const double ahead = time - stored.header->time;
    return stored.offset(ahead) +
           stored.difference(table.layout.cells().number(cell), static_cast<Real>(ahead));
  });
}

/// Where a cell in or near a patch lies in the leaf that holds it.
struct PlaceInLeaf {
  int finer;  ///< Than the patch: -1, 0 or 1.
  Int3 cell;  ///< In a finer leaf, the first of those that cover it.
  Int3 half;  ///< Which half of a coarser cell it takes along each axis.

  /// `in_parent` is the patch's own place.
  HOST_DEVICE static PlaceInLeaf of(const Layout& layout, const Int3& in_parent, int finer,
                                    const Int3& at) {
    PlaceInLeaf found{finer, {}, {}};
    const int edge = layout.patch;
    const auto wrapped = [&](int index) { return index - side_of(index, edge) * edge; };
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (axis >= layout.dimensions) continue;
      const int index = in_parent[axis] * edge + at[axis];
      found.half[axis] = index & 1;
      found.cell[axis] = wrapped(finer < 0   ? index >> 1
                                 : finer > 0 ? 2 * wrapped(at[axis])
                                             : at[axis]);
    }
    return found;
  }
};

/// The same with that leaf.
struct LeafCell : PlaceInLeaf {
  const PatchRecord* record;

  HOST_DEVICE static LeafCell of(const PatchTable& table, int patch, const Int3& at) {
    const PatchKey& key = table.records[patch].key;
    const PatchRecord* record = &table.records[table.patch_at(patch, at)];
    return {PlaceInLeaf::of(table.layout, place_in_parent(key), record->key.level - key.level, at),
            record};
  }
};

}  // namespace dispatch
