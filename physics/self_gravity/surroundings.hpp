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

/// A potential as the sum of two floats. A difference then keeps its digits, without the cost of
/// converting to and from double precision.
struct alignas(8) SplitValue {
  float high, low;

  SplitValue() = default;
  HOST_DEVICE explicit SplitValue(double value)
      : high(static_cast<float>(value)), low(static_cast<float>(value - high)) {}
  HOST_DEVICE explicit operator float() const { return high; }
  HOST_DEVICE friend SplitValue operator+(SplitValue value, float little) {
    value.low += little;
    return value;
  }
  HOST_DEVICE friend float operator-(const SplitValue& a, const SplitValue& b) {
    return (a.high - b.high) + (a.low - b.low);
  }
};

template <class Real>
using Precise = std::conditional_t<sizeof(Real) == sizeof(float), SplitValue, double>;

/// The leaves around a patch. It belongs in shared memory, and the team must synchronise after
/// `find`.
template <class Real, int Dimensions>
class Neighbours {
 public:
  struct alignas(16) Leaf {
    Real* values;
    double offset;
  };

  /// The values of `gather` will count from `reference`.
  HOST_DEVICE void find(const PatchTable& table, int patch, double ahead, double reference,
                        const Team& team) {
    const int level = table.records[patch].key.level;
    for (int octant = team.lane; octant < kOctants; octant += team.size) {
      const int other = table.neighbour(patch, octant);
      const PatchRecord& record = table.records[other == kOutside ? patch : other];
      const auto stored = StoredPotential<Real>::in(table, record.slot);
      leaves_[octant] = {stored.values, stored.offset(ahead)};
      finer_[octant] =
          static_cast<std::int8_t>(other == kOutside ? kNone : record.key.level - level);
      const int direction = direction_of_octant(Dimensions, octant);
      if (octant != octant_towards(Dimensions, direction)) continue;
      sources_[direction] = {stored.values, Precise<Real>(stored.offset(ahead) - reference)};
      is_unequal_[direction] = record.key.level != level;
    }
  }

  /// A bit for each direction with a neighbour on another level. All threads call it.
  HOST_DEVICE unsigned unequal(const Team& team) const {
    const int reach = direction_reach(Dimensions);
    return team.vote(kSelf + reach + 1, [&](int direction) {
      return direction >= kSelf - reach && is_unequal_[direction];
    });
  }

  HOST_DEVICE const Leaf& leaf_at(const Layout& layout, const Int3& cell) const {
    return leaves_[octant_of(Dimensions, layout.patch, cell)];
  }

  /// By how many levels that is finer than the patch. Beyond a wall it is no level's.
  HOST_DEVICE int finer_at(const Layout& layout, const Int3& cell) const {
    return finer_[octant_of(Dimensions, layout.patch, cell)];
  }

  /// Fills a tile. Where a neighbour is on another level or missing, the values mean nothing.
  template <class Tile, class T>
  HOST_DEVICE void gather(const Box& box, const Layout& layout, Real ahead, T* tile,
                          const Team& team) const {
    Tile::gather(box, layout.cells().size, 0, tile, team, [&](int direction, int cell) {
      const Source& source = sources_[direction];
      const auto stored = StoredPotential<Real>::from(layout, in_global_memory(source.values));
      return static_cast<T>(source.offset) + stored.difference(cell, ahead);
    });
  }

 private:
  static constexpr int kOctants = 1 << 2 * Dimensions, kNone = 2;

  struct alignas(16) Source {
    Real* values;
    Precise<Real> offset;
  };
  std::array<Source, kDirections> sources_;
  std::array<Leaf, kOctants> leaves_;
  std::array<std::int8_t, kOctants> finer_;
  std::array<bool, kDirections> is_unequal_;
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

  const Neighbours<Real, Dimensions>& neighbours;
  Layout layout;
  Int3 in_parent;  ///< The patch's place.
  Real ahead;
  unsigned walls;  ///< As from `isolated_faces`.

  /// For a cell that lies on `side` of one of the patch's level. The difference of the two then
  /// gives the flux on which both levels agree.
  HOST_DEVICE double matched(const Int3& at, int axis, int side) const {
    const double inside = mean(moved(at, axis, -side), kNoAxis, 0);
    const double inverse_distance = neighbours.finer_at(layout, at) < 0 ? 2.0 / 3 : 4.0 / 3;
    return multiply_add(inverse_distance, mean(at, axis, side) - inside, inside);
  }

  /// For any of their cells.
  HOST_DEVICE double operator()(const Int3& at) const {
    double sum = 0;
    int faces = 0;
    NO_UNROLL
    for (int face = 0; face < 2 * Dimensions; ++face) {
      const int axis = face / 2, side = 2 * (face % 2) - 1, index = State<int, 3>{at}.pick(axis);
      const int upper = side > 0 ? index : index + 1;  // The cell above the face between the two.
      if (upper != 0 && upper != layout.patch) continue;
      if ((walls >> (2 * axis + (upper == 0 ? 0 : 1)) & 1) != 0) continue;
      if (neighbours.finer_at(layout, moved(at, axis, -side)) != 0) continue;
      sum += matched(at, axis, side);
      ++faces;
    }
    return faces > 0 ? sum / faces : mean(at, kNoAxis, 0);
  }

 private:
  /// Over a place. With an `axis`, at the centres of the leaf's cells that lie nearest along it,
  /// as seen from the other `side`.
  HOST_DEVICE double mean(const Int3& at, int axis, int side) const {
    const auto& leaf = neighbours.leaf_at(layout, at);
    const PlaceInLeaf place =
        PlaceInLeaf::of(layout, in_parent, neighbours.finer_at(layout, at), at);
    const auto stored = StoredPotential<Real>::from(layout, in_global_memory(leaf.values));
    const auto value = [&](int number) { return stored.difference(number, ahead); };
    if (place.finer < 0) {
      return leaf.offset + at_child(layout, place.cell, place.half, axis, value);
    }
    const unsigned axes = place.finer > 0 ? axes_but(Dimensions, axis) : 0;
    const Int3 first = moved(place.cell, axis, place.finer > 0 && side < 0 ? 1 : 0);
    Real sum = 0, weight = 1;
    UNROLL
    for (int child = 0; child < 1 << Dimensions; ++child) {
      if ((child & ~axes) == 0) sum += value(layout.cells().number(first + child_offset(child)));
      if (child < Dimensions && (axes >> child & 1) != 0) weight *= Real(0.5);
    }
    return leaf.offset + product(weight, sum);
  }
};

}  // namespace dispatch::poisson
