// Keeps a group of scalars summing to 1, and prolonged scalars within [0, 1].
#pragma once

#include "physics/scalars/scheme.hpp"

namespace dispatch {

/// Finds the group's `slope_excess` in the cells of a patch, and in those across its faces.
template <class One>
struct BalanceFractions {
  using Real = typename One::Real;
  static constexpr int kDimensions = One::kDimensions;
  using Vector = State<Real, kDimensions>;

  PatchTable table;
  Bunch bunch;
  FieldPlace field;
  Real steepness;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    TEAM_SHARED Views<One> views;
    views.find(table, patch, bunch.first_scratch + item, team);
    team.synchronise();
    const auto excesses = table.in_cells<Real>(bunch.first_scratch + item, field);
    const auto spacing = Spacing<Real>::of(table, table.records[patch]);
    for_each_cell(grown(table.layout.cells(), kDimensions, 1), team, [&](const Int3& at) {
      Vector rising{}, falling{};
      for (unsigned rest = table.layout.fractions; rest != 0; rest &= rest - 1) {
        const auto profile = fraction_profile(views, table.layout.patch, lowest_bit(rest), at,
                                              Group<Real, kDimensions>{true}, steepness, spacing);
        rising = rising + Vector::from([&](int axis) { return max(Real(0), profile.slope(axis)); });
        falling =
            falling - Vector::from([&](int axis) { return min(Real(0), profile.slope(axis)); });
      }
      UNROLL
      for (int axis = 0; axis < kDimensions; ++axis) {
        excesses.at(axis, at) = slope_excess(rising[axis], falling[axis]);
      }
    });
  }
};

/// The children of one coarse cell. A scalar and the density are prolonged apart, so their ratio
/// may overshoot. This draws it towards the parent's, which keeps the scalar's mass.
template <class One>
class ProlongedScalars {
  using Real = typename One::Real;

 public:
  HOST_DEVICE ProlongedScalars(const Layout& layout, const Block<Real>& block, const Int3& parent)
      : layout_(layout), block_(block), first_(2 * parent), mass_(sum_of(0)) {}

  HOST_DEVICE void bound() const {
    if (layout_.fractions != 0) level_group();
    Real group_scale = 1;
    for (int n = layout_.scalars.first; n < layout_.scalars.end(); ++n) {
      if (layout_.is_fraction(n)) group_scale = min(group_scale, largest_scale(n));
    }
    for (int n = layout_.scalars.first; n < layout_.scalars.end(); ++n) {
      const Real scale = layout_.is_fraction(n) ? group_scale : largest_scale(n);
      if (scale == 1) continue;
      const Real mean = sum_of(n) / mass_;
      for (int child = 0; child < children(); ++child) {
        at(n, child) = mean * at(0, child) + scale * (at(n, child) - mean * at(0, child));
      }
    }
  }

 private:
  HOST_DEVICE static constexpr int children() { return 1 << One::kDimensions; }
  HOST_DEVICE Real& at(int variable, int child) const {
    return block_.at(variable, first_ + child_offset(child));
  }
  HOST_DEVICE Real sum_of(int variable) const {
    Real sum = 0;
    for (int child = 0; child < children(); ++child) sum += at(variable, child);
    return sum;
  }

  /// Gives each child the parent's total. The members share the change as they share the mass.
  HOST_DEVICE void level_group() const {
    std::array<Real, 8> surplus{};
    for (unsigned rest = layout_.fractions; rest != 0; rest &= rest - 1) {
      const Real mean = sum_of(lowest_bit(rest)) / mass_;
      for (int child = 0; child < children(); ++child) {
        surplus[child] += at(lowest_bit(rest), child) - mean * at(0, child);
      }
    }
    for (unsigned rest = layout_.fractions; rest != 0; rest &= rest - 1) {
      const Real mean = sum_of(lowest_bit(rest)) / mass_;
      for (int child = 0; child < children(); ++child) {
        at(lowest_bit(rest), child) -= mean * surplus[child];
      }
    }
  }

  /// Of the children's departures from their parent. A scalar that is no mass fraction is left be.
  HOST_DEVICE Real largest_scale(int variable) const {
    constexpr Real kStillAFraction = 0.01;  // Beyond [0, 1].
    const Real mean = sum_of(variable) / mass_;
    if (abs(mean - Real(0.5)) > Real(0.5) + kStillAFraction) return 1;
    Real scale = 1;
    for (int child = 0; child < children(); ++child) {
      const Real departure = quotient(at(variable, child), at(0, child)) - mean;
      const Real room = max(Real(0), departure > 0 ? 1 - mean : mean);
      if (abs(departure) > room) scale = min(scale, quotient(room, abs(departure)));
    }
    return scale;
  }

  const Layout& layout_;
  Block<Real> block_;
  Int3 first_;
  Real mass_;
};

/// In the halo slabs that come from a coarser level, also by way of a mirror.
template <class One>
struct BoundHaloScalars {
  using Real = typename One::Real;

  PatchTable table;
  Bunch bunch;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const Layout& layout = table.layout;
    const int patch = bunch.patches[item];
    const PatchKey& key = table.records[patch].key;
    const int reach = direction_reach(layout.dimensions);
    unsigned directions = team.vote(kDirections, [&](int direction) {
      return std::abs(direction - kSelf) <= reach &&
             table.records[table.halo_source(patch, direction)].key.level < key.level;
    });
    for (Team turn = team; directions != 0; directions &= directions - 1) {
      const int direction = lowest_bit(directions);
      const Block<Real> block = table.halo_slab<Real>(bunch.first_scratch + item, direction);
      const Box box = coarsened(layout.halo_box(direction), layout.dimensions);
      for_each_cell(box, turn, [&](const Int3& parent) {
        ProlongedScalars<One>(layout, block, parent).bound();
      });
      turn = turn.after(box.count());
    }
  }
};

/// In the children of patches that are being refined.
template <class One>
struct BoundRefinedScalars {
  using Real = typename One::Real;

  PatchTable table;
  Bunch bunch;
  std::byte* const* child_slots;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const Layout& layout = table.layout;
    const int children = 1 << layout.dimensions;
    for (int child = 0; child < children; ++child) {
      const auto block = table.state<Real>(child_slots[children * bunch.patches[item] + child], 0);
      for_each_cell(coarsened(layout.cells(), layout.dimensions), team, [&](const Int3& parent) {
        ProlongedScalars<One>(layout, block, parent).bound();
      });
    }
  }
};

}  // namespace dispatch
