// One GPU thread's share of a substep: a column of cells, met one plane at a time. What lies along
// z stays in registers, and what lies along x and y goes through shared memory. A cell's "floor"
// is its lower face along z. march.hpp gives the order of these steps and the barriers between.
#pragma once

#include <utility>

#include "physics/gpu/induction.hpp"
#include "physics/gpu/recording.hpp"
#include "physics/gpu/rim.hpp"

namespace dispatch {

/// Without `General` there must be neither gravity nor dual energy.
template <class Scheme, int PlaneEntries, bool General>
class Column {
 public:
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;
  using Values = typename Shape::Values;
  static constexpr int kDimensions = Shape::kDimensions;
  static constexpr int kSides = kSidesOf<Shape>;
  static constexpr bool kHasEdges = Shape::kFaces > 1;

  /// The last threads, which have the least to do, also load the rim.
  HOST_DEVICE Column(const Scheme& scheme, const Site<Shape, PlaneEntries>& site, int thread)
      : scheme_(scheme),
        at_(site, thread),
        rim_(site, site.tile.threads() - 1 - thread),
        induction_(at_) {}

  HOST_DEVICE Real rate() const { return rate_; }
  /// Only if kHasEdges.
  HOST_DEVICE Induction<Shape, PlaneEntries>& induction() { return induction_; }

  // Loads are issued well before their values are needed.

  HOST_DEVICE void fetch_cell(int k) { fetched_ = Cell<Shape>::read(at_.view(k), at_.cell(k)); }
  HOST_DEVICE void fetch_rim(int k) {
    if constexpr (!kCrowded<Shape>) rim_.fetch(k);
  }
  HOST_DEVICE void fetch_old_cell(int k) {
    forget(old_);
    if (!at_.in_tile() || k < 0) return;
    UNROLL
    for (int n = 0; n < Shape::kVariables; ++n) {
      if (Shape::face_axis(n) == kCellCentred) old_[n] = at_.start().at(n, at_.cell(k));
    }
  }

  /// Makes the fetched cell the one above.
  HOST_DEVICE void take_fetched() {
    above_ = scheme_.equations.primitive(fetched_.centred());
    UNROLL
    for (int axis = 0; axis < Shape::kFaces; ++axis) {
      normal_slopes_above_[axis] = normal_half_slope(fetched_, axis);
    }
  }
  HOST_DEVICE void keep_as_below() {
    below_ = above_;
    normal_slopes_below_ = normal_slopes_above_;
  }

  /// Shows the cell above, and the rim, as the next plane.
  HOST_DEVICE void publish_plane() const {
    at_.put(at_.planes.primitives(), above_);
    UNROLL
    for (int axis = 0; axis < (kHasEdges ? Shape::kFaces : 0); ++axis) {
      at_.put(at_.planes.normal_slopes(axis), State<Real, 1>{normal_slopes_above_[axis]});
    }
    if constexpr (!kCrowded<Shape>) rim_.publish(scheme_.equations);
  }

  HOST_DEVICE void predict(int k) {
    const Values here = at_.planes.primitives()[at_.entry];
    const auto neighbour = [&](int axis, int side) {
      if (axis == 2) return side < 0 ? below_ : above_;
      return at_.planes.primitives()[at_.entry + side * at_.step(axis)];
    };
    const auto normal_slope = [&](int axis, int side, int n) {
      if (!kHasEdges || (axis == 2 && side > 0)) return normal_slopes_above_[n];
      if (axis == 2 && side < 0) return normal_slopes_below_[n];
      return at_.planes.normal_slopes(n)[at_.entry + side * at_.step(axis)][0];
    };
    Accelerations<Real, Real> gravity;
    if constexpr (General) gravity = gravity.in(at_.header.accelerations, at_.cell(k));
    profile_ = scheme_.predict(here, neighbour, normal_slope, gravity, spacing(), [&](bool) {
      if (at_.in_tile() && at_.in_patch(k)) count_up(&at_.table.tally->fallbacks, 1);
    });
    below_ = here;
    if constexpr (Shape::kFaces == 3) {
      normal_slopes_below_ = {normal_slope(0, 0, 0), normal_slope(1, 0, 1), 0};
    }
    UNROLL
    for (int axis = 0; axis < kSides; ++axis) {
      at_.put(at_.planes.upper_states(axis), profile_.upper(axis));
      if constexpr (kParksStates<Shape>) {
        at_.put(at_.planes.lower_states(axis), profile_.lower(axis));
      } else {
        lower_states_[axis] = profile_.lower(axis);
      }
    }
    if constexpr (kHasEdges) induction_.take_centre(profile_.electric_field);
  }

  /// Solves the floor of plane k, which completes the fluxes of the cell below.
  HOST_DEVICE void solve_floor(int k) {
    const Values above = profile_.lower(2);
    const Values below = std::exchange(ceiling_state_, profile_.upper(2));
    Values flux;
    forget(flux);
    forget(updated_);
    if (k >= 0 && (kHasEdges || at_.in_tile())) {
      keep_face_gas(2, k, below, above);
      flux = scheme_.flux(2, below, above, spacing());
      if (k > 0) update_cell(k - 1, flux - floor_flux_);
    }
    floor_flux_ = flux;
    if constexpr (kHasEdges) {
      induction_.publish_floor(flux, courant(2, flux, below, above), profile_.electric_field);
    }
  }

  /// Solves the lower face along x or y, in plane k.
  HOST_DEVICE void solve_side(int axis, int k) {
    Values flux;
    forget(flux);
    if constexpr (kHasEdges) induction_.forget_side(axis);
    if (kHasEdges ? at_.past_lower_ring(axis) : at_.has_face(axis)) {
      const Values below = at_.planes.upper_states(axis)[at_.entry - at_.step(axis)];
      const Values above =
          kParksStates<Shape> ? at_.planes.lower_states(axis)[at_.entry] : lower_states_[axis];
      keep_face_gas(axis, k, below, above);
      flux = scheme_.flux(axis, below, above, spacing());
      if constexpr (kHasEdges) induction_.take_side(axis, flux, courant(axis, flux, below, above));
    }
    if constexpr (kHasEdges) induction_.add_cell_field(flux);
    at_.put(at_.planes.fluxes(axis), flux);
  }

  /// `vertical_outflow` is the flux through the ceiling less that through the floor.
  HOST_DEVICE void update_cell(int k, const Values& vertical_outflow) {
    if (!at_.in_tile()) return;
    const auto outflow = [&](int axis) {
      if (axis == 2) return vertical_outflow;
      const auto fluxes = at_.planes.fluxes(axis);
      return fluxes[at_.entry + at_.step(axis)] - fluxes[at_.entry];
    };
    updated_ = Scheme::update(old_, outflow, spacing());
    UNROLL
    for (int n = 0; n < Shape::kVariables; ++n) {
      if (Shape::face_axis(n) == kCellCentred) at_.end().at(n, at_.cell(k)) = updated_[n];
    }
    if constexpr (Shape::kFaces == 1) keep_normal_field();
    if constexpr (!kHasEdges) rate_ = max(rate_, scheme_.rate(updated_, spacing()));
  }

  /// Completes the field on the floor of plane k, and with it the cell below, whose rate is now
  /// known.
  HOST_DEVICE void update_floor(int k) {
    if (!at_.in_tile()) return;
    const Values u = induction_.update_floor(k, updated_);
    if (k > 0) rate_ = max(rate_, scheme_.rate(u, spacing()));
  }

  /// Needs all faces and edges of plane k.
  HOST_DEVICE void record(int k) const {
    if (k < 0) return;
    if (at_.table.first_mass_flux != 0) keep_mass_fluxes(at_, k, floor_flux_[0]);
    if (at_.header.register_faces != 0) keep_surface(at_, k, floor_flux_);
  }

 private:
  HOST_DEVICE const Spacing<Real>& spacing() const { return at_.header.spacing; }

  HOST_DEVICE Real courant(int axis, const Values& flux, const Values& below,
                           const Values& above) const {
    return half_courant(flux[0], below[0], above[0], spacing().dt_over_dx[axis]);
  }

  HOST_DEVICE void keep_face_gas([[maybe_unused]] int axis, [[maybe_unused]] int k,
                                 [[maybe_unused]] const Values& below,
                                 [[maybe_unused]] const Values& above) const {
    if constexpr (General && Adiabatic<decltype(Scheme::equations)>) {
      if (at_.table.first_face_velocity == 0 || !at_.stores_face(axis)) return;
      if (axis < 2 && !at_.in_patch(k)) return;
      at_.header.face_gas.keep(axis, cell_afresh(at_, k), below, above);
    }
  }

  /// In 1D, Bx never changes.
  HOST_DEVICE void keep_normal_field() {
    const int n = Shape::face_variable(0);
    const Int3 cell = at_.cell(0);
    const Cell<Shape> old = Cell<Shape>::read(at_.start(), cell);
    at_.end().at(n, cell, 0) = old.face(0, 0);
    if (cell[0] + 1 == at_.edge()) at_.end().at(n, moved(cell, 0, 1), 0) = old.face(0, 1);
    updated_[n] = old.centred()[n];
  }

  Scheme scheme_;
  Station<Shape, PlaneEntries> at_;
  RimCell<Shape, PlaneEntries> rim_;
  Induction<Shape, PlaneEntries> induction_;

  Cell<Shape> fetched_{};
  Values below_{}, above_{};  ///< Primitive.
  State<Real, 3> normal_slopes_below_{}, normal_slopes_above_{};
  typename Scheme::template CellProfile<Real> profile_{};
  std::array<Values, kSides> lower_states_{};
  Values ceiling_state_{}, floor_flux_{};  ///< Of the cell below.
  Values old_{}, updated_{};
  Real rate_ = 0;
};

}  // namespace dispatch
