// The potential in and around a patch, on that patch's level. A value depends on place, level and
// time alone, so that two patches find the same accelerations for a face that they share.
#pragma once

#include "physics/gravity/potential.hpp"
#include "physics/numerics/columns.hpp"

namespace dispatch::poisson {

/// A bit for each face of a patch that lies on a side across an axis of `isolated`.
HOST_DEVICE unsigned isolated_faces(const Domain& domain, unsigned isolated, const PatchKey& key) {
  unsigned faces = 0;
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if ((isolated >> axis & 1) == 0) continue;
    if (key.index[axis] == 0) faces |= 1U << 2 * axis;
    if ((key.index[axis] + 1) * domain.patch == domain.cells[axis] << key.level)
      faces |= 2U << 2 * axis;
  }
  return faces;
}

/// The neighbours on the patch's own level. It belongs in shared memory, and the team must
/// synchronise after `find`.
template <class Real, int Dimensions>
class EqualNeighbours {
 public:
  /// Returns a bit for each direction with a neighbour on another level. Values will count from
  /// `reference`.
  HOST_DEVICE unsigned find(const PatchTable& table, int patch, double ahead, double reference,
                            const Team& team) {
    const int reach = direction_reach(Dimensions), level = table.records[patch].key.level;
    const auto neighbour = [&](int direction) {
      const int other = table.neighbour(patch, octant_towards(Dimensions, direction));
      return other == kOutside ? patch : other;
    };
    for (int direction = kSelf - reach + team.lane; direction <= kSelf + reach;
         direction += team.size) {
      const auto stored =
          StoredPotential<Real>::in(table, table.records[neighbour(direction)].slot);
      sources_[direction] = {stored.values, stored.offset(ahead) - reference};
    }
    if (!table.multirate) return 0;
    return team.vote(kSelf + reach + 1, [&](int direction) {
      return direction >= kSelf - reach && table.records[neighbour(direction)].key.level != level;
    });
  }

  /// Fills a tile. Where a neighbour is on another level or missing, the values mean nothing.
  template <class Tile, class T>
  HOST_DEVICE void gather(const Box& box, const Layout& layout, Real ahead, T* tile,
                          const Team& team) const {
    const Box cells = layout.cells();
    const int count = cells.count();
    Tile::each_load_around(box, cells.size, 0, team, [&](const Int3& at, int direction, int cell) {
      Real* values = in_global_memory(sources_[direction].values);
      const StoredPotential<Real> stored{values, reinterpret_cast<float*>(values + count), nullptr};
      tile[Tile::index(at)] = static_cast<T>(sources_[direction].offset) +
                              static_cast<T>(stored.difference(cell, ahead));
    });
  }

 private:
  struct alignas(16) Source {
    Real* values;
    double offset;
  };

  std::array<Source, kDirections> sources_;
};

/// Linear within a coarse cell: at the centre of a child, but not moved along `unmoved`.
template <class Value>
HOST_DEVICE auto at_child(const Layout& layout, const Int3& cell, const Int3& half, int unmoved,
                          const Value& value) {
  auto result = value(layout.cells().number(cell));
  using V = decltype(result);
  UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (axis >= layout.dimensions || axis == unmoved) continue;
    result = multiply_add(V(half[axis] == 0 ? -0.25 : 0.25),
                          slope_within(layout, cell, axis, value), result);
  }
  return result;
}

/// The places that belong to neighbours on other levels.
template <class Real, int Dimensions>
struct UnequalNeighbours {
  static constexpr int kNoAxis = -1;

  const PatchTable& table;
  int patch;
  double ahead;
  unsigned walls;  ///< As from `isolated_faces`.

  /// For a cell that lies on `side` of one of the patch's level. The difference of the two then
  /// gives the flux on which both levels agree.
  HOST_DEVICE double matched(const Int3& at, int axis, int side) const {
    const LeafCell beyond = LeafCell::of(table, patch, at);
    const double inside = mean(LeafCell::of(table, patch, moved(at, axis, -side)), kNoAxis, 0);
    const double inverse_distance = beyond.finer < 0 ? 2.0 / 3 : 4.0 / 3;
    return multiply_add(inverse_distance, mean(beyond, axis, side) - inside, inside);
  }

  /// For any of their cells.
  HOST_DEVICE double operator()(const Int3& at) const {
    const int edge = table.layout.patch, level = table.records[patch].key.level;
    double sum = 0;
    int faces = 0;
    NO_UNROLL
    for (int face = 0; face < 2 * Dimensions; ++face) {
      const int axis = face / 2, side = 2 * (face % 2) - 1, index = State<int, 3>{at}.pick(axis);
      const int upper = side > 0 ? index : index + 1;  // The cell above the face between the two.
      if (upper != 0 && upper != edge) continue;
      if ((walls >> (2 * axis + (upper == 0 ? 0 : 1)) & 1) != 0) continue;
      const int other = table.patch_at(patch, moved(at, axis, -side));
      if (other == kOutside || table.records[other].key.level != level) continue;
      sum += matched(at, axis, side);
      ++faces;
    }
    return faces > 0 ? sum / faces : mean(LeafCell::of(table, patch, at), kNoAxis, 0);
  }

 private:
  /// Over a place. With an `axis`, at the centres of the leaf's cells that lie nearest along it,
  /// as seen from the other `side`.
  HOST_DEVICE double mean(const LeafCell& place, int axis, int side) const {
    const auto stored = StoredPotential<Real>::in(table, place.record->slot);
    const Layout& layout = table.layout;
    const auto value = [&](int number) {
      return stored.difference(number, static_cast<Real>(ahead));
    };
    if (place.finer < 0) {
      return stored.offset(ahead) + at_child(layout, place.cell, place.half, axis, value);
    }
    const unsigned axes = place.finer > 0 ? axes_but(Dimensions, axis) : 0;
    const Int3 first = moved(place.cell, axis, place.finer > 0 && side < 0 ? 1 : 0);
    Real sum = 0, weight = 1;
    UNROLL
    for (int child = 0; child < 1 << Dimensions; ++child) {
      if ((child & ~axes) == 0) sum += value(layout.cells().number(first + child_offset(child)));
      if (child < Dimensions && (axes >> child & 1) != 0) weight *= Real(0.5);
    }
    return stored.offset(ahead) + product(weight, sum);
  }
};

}  // namespace dispatch::poisson
