// Passive scalars ride on the solver's mass fluxes, so that a uniform mass fraction stays uniform.
// Each face takes the mean fraction of the very gas that leaves through it, from a linear profile
// in mass. So no cell gives more of a scalar than it holds, and no new extremum arises.
// V is a number or a SIMD pack.
#pragma once

#include "physics/numerics/cfl_rate.hpp"
#include "physics/numerics/slopes.hpp"

namespace dispatch {

/// A density, and the mass fraction of one scalar.
template <class V>
struct Dyed {
  V density, fraction;
};

/// A cell's fraction along one axis, after what the other axes carry off in half a substep.
template <class V>
struct FractionLine {
  V centre, half_slope, inverse_density;
};

/// What a scalar must know of the group that sums to 1.
template <class V, int Dimensions>
struct Group {
  bool is_member = false;
  State<V, Dimensions> excess{};  ///< The `slope_excess` along each axis.

  /// From the block that `balance_fractions` has filled.
  HOST_DEVICE static Group of(const Layout& layout, int variable, const Block<RealOf<V>>& excesses,
                              const Int3& at) {
    if (!layout.is_fraction(variable)) return {};
    return {true, State<V, Dimensions>::from(
                      [&](int axis) { return load_as<V>(&excesses.at(axis, at)); })};
  }
};

template <class V, int Dimensions>
class FractionProfile {
 public:
  using Vector = State<V, Dimensions>;

  /// `neighbour(axis, side)` gives the cells next to `cell`.
  template <class Neighbour>
  HOST_DEVICE FractionProfile(const Dyed<V>& cell, const Neighbour& neighbour,
                              const Vector& velocity, const Group<V, Dimensions>& group,
                              V steepness, const Spacing<RealOf<V>>& spacing)
      : fraction_(cell.fraction), inverse_density_(reciprocal(cell.density)) {
    Vector courant, density_slopes;
    V least = fraction_, most = fraction_;
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      const Dyed<V> below = neighbour(axis, -1), above = neighbour(axis, 1);
      half_slopes_[axis] = half_slope(below.fraction, fraction_, above.fraction, steepness);
      least = min(least, min(below.fraction, above.fraction));
      most = max(most, max(below.fraction, above.fraction));
      courant[axis] = product(V(spacing.dt_over_dx[axis]), velocity[axis]);
      density_slopes[axis] = product(
          half_slope(below.density, cell.density, above.density, steepness), inverse_density_);
    }
    // The far faces of a halo cell have no mass flux here, so all are foreseen as the solver would.
    const V thinning = sum_over_axes<Dimensions>(
        [&](int axis) { return product(courant[axis], density_slopes[axis]); });
    shares_ = Vector::from([&](int axis) {
      return product(courant[axis],
                     (V(1) - thinning) + flip_sign(density_slopes[axis], courant[axis]));
    });
    limit(fraction_ - least, most - fraction_, group.is_member);
    if (!group.is_member) return;
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      const V cut = max(V(0), flip_sign(group.excess[axis], half_slopes_[axis]));
      half_slopes_[axis] = product(half_slopes_[axis], V(1) - cut);
    }
  }

  HOST_DEVICE V slope(int axis) const { return half_slopes_[axis]; }
  HOST_DEVICE FractionLine<V> along(int axis) const {
    return {fraction_ - carried_off(axis, false), half_slopes_.pick(axis), inverse_density_};
  }

 private:
  /// What the other axes take off the line along one; or the most that they could with gentler
  /// slopes.
  HOST_DEVICE V carried_off(int axis, bool at_most) const {
    return sum_over_axes<Dimensions>([&](int other) {
      const V term = other == axis ? V(0) : product(shares_[other], half_slopes_[other]);
      return at_most ? abs(term) : term;
    });
  }

  /// Scales the slopes so that no face can stray further from the cell's fraction than there is
  /// room below and above it. A group's slopes may yet be cut, each by its own share.
  HOST_DEVICE void limit(V room_below, V room_above, bool in_group) {
    V down = V(0), up = V(0);
    UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      const V shift = carried_off(axis, in_group);
      down = max(down, abs(half_slopes_[axis]) + shift);
      up = max(up, abs(half_slopes_[axis]) + (in_group ? shift : -shift));
    }
    if (!any(down > room_below || up > room_above)) return;
    const V scale = min(select(down > room_below, quotient(room_below, down), V(1)),
                        select(up > room_above, quotient(room_above, up), V(1)));
    half_slopes_ = Vector::from([&](int axis) { return product(scale, half_slopes_[axis]); });
  }

  V fraction_, inverse_density_;
  Vector half_slopes_;
  Vector shares_;  ///< Of the cell's mass, that leave along each axis; negative if downwards.
};

/// From the sums of a group's rising and of its falling slopes: the share by which the larger sum
/// must shrink, so that the group's total has no slope. Negative if that is the falling one.
template <class V>
HOST_DEVICE V slope_excess(V rising, V falling) {
  return rising == falling ? 0 : (rising - falling) / max(rising, falling);
}

/// `donor` is the cell that the mass comes from.
template <class V>
HOST_DEVICE V scalar_flux(V mass_flux, const FractionLine<V>& donor, V dt_over_dx) {
  const V share = product(product(abs(mass_flux), dt_over_dx), donor.inverse_density);
  const V offset = flip_sign(max(V(0), V(1) - share), mass_flux);
  return product(mass_flux, multiply_add(offset, donor.half_slope, donor.centre));
}

/// `outflow(axis)` is the flux through the upper face less that through the lower. This rounds as
/// the solver does for the density.
template <int Dimensions, class V, class Outflow>
HOST_DEVICE V updated_scalar(const V& scalar, const Outflow& outflow,
                             const Spacing<RealOf<V>>& spacing) {
  return scalar - sum_over_axes<Dimensions>(
                      [&](int axis) { return V(spacing.dt_over_dx[axis]) * outflow(axis); });
}

/// The profile of a scalar in any cell of a patch or next to it, straight from the views.
template <class Shape, class Real>
HOST_DEVICE FractionProfile<Real, Shape::kDimensions> fraction_profile(
    const Views<Shape>& views, int edge, int variable, const Int3& at,
    const Group<Real, Shape::kDimensions>& group, Real steepness, const Spacing<Real>& spacing) {
  const auto dyed = [&](int axis, int side) {
    const Int3 cell = moved(at, axis, side);
    const Block<Real>& block = views.blocks[direction_of(cell, edge)];
    return Dyed<Real>{block.at(0, cell), quotient(block.at(variable, cell), block.at(0, cell))};
  };
  const Dyed<Real> cell = dyed(0, 0);
  const auto velocity = State<Real, Shape::kDimensions>::from([&](int axis) {
    return reciprocal(cell.density) * views.blocks[direction_of(at, edge)].at(1 + axis, at);
  });
  return {cell, dyed, velocity, group, steepness, spacing};
}

}  // namespace dispatch
