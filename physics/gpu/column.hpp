// One GPU thread's share of a substep: a column of cells, met one plane at a time. What lies along
// z stays in registers, and what lies along x and y goes through shared memory. A cell's "bottom"
// is its lower face along z. march.hpp gives the order of these steps and the barriers between.
#pragma once

#include <utility>

#include "physics/gpu/fused_work.hpp"
#include "physics/gpu/induction.hpp"
#include "physics/gpu/recording.hpp"
#include "physics/gpu/rim.hpp"

namespace dispatch {

template <class Plan>
class Column {
 public:
  using Scheme = typename Plan::Scheme;
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;
  using Flux = typename Scheme::Flux;
  using Values = typename Scheme::FluxValues;
  using Stored = typename Shape::Values;
  using Traits = MarchTraits<Scheme>;
  static constexpr int kLead = Traits::kLead;
  static constexpr int kDimensions = Shape::kDimensions;
  static constexpr int kSides = kSidesOf<Shape>;
  static constexpr bool kHasEdges = Shape::kFaces > 1;
  static constexpr bool kSparesRegisters = Plan::kSparesRegisters;
  /// Two save moves between registers, but would delay a run that waits for its kernel.
  static constexpr int kUnrolledPlanes =
      Plan::kExtras + Plan::kCarriedFluxes > 0 || !Scheme::kIsPlain ? 1 : 2;

  /// The last threads, which have the least to do, also load the rim.
  HOST_DEVICE Column(const Scheme& scheme, const Site<Plan>& site, int thread)
      : scheme_(scheme),
        at_(site, thread),
        rim_(site, site.tile.threads() - 1 - thread),
        induction_(at_),
        fused_(scheme.equations(), at_) {}

  HOST_DEVICE Real rate() const { return rate_; }
  HOST_DEVICE Unconserved<double> added() const { return fused_.added(); }
  /// Only if kHasEdges.
  HOST_DEVICE Induction<Plan>& induction() { return induction_; }

  // Loads are issued well before their values are needed.

  HOST_DEVICE void fetch_cell(int k) {
    fetched_ = Cell<Shape>::read(at_.view(k), at_.cell(k));
    fused_.fetch_cell(k);
  }
  HOST_DEVICE void fetch_rim(int k) {
    if constexpr (!Traits::kRegisterLimited) rim_.fetch(k);
  }
  HOST_DEVICE void fetch_old_cell(int k) {
    forget(old_);
    fused_.forget_old_cell();
    if (!at_.in_tile() || k < 0) return;
    fused_.fetch_old_cell(k);
    UNROLL
    for (int n = 0; n < Shape::kVariables; ++n) {
      if (Shape::face_axis(n) == kCellCentred) old_[n] = at_.start().at(n, at_.cell(k));
    }
  }

  /// Makes the fetched cell the one above.
  HOST_DEVICE void take_fetched() {
    above_ = scheme_.primitive(fetched_);
    fused_.take_fetched(fetched_.values[0]);
    UNROLL
    for (int axis = 0; axis < Shape::kFaces; ++axis) {
      normal_slopes_above_[axis] = converted<Flux>(normal_half_slope(fetched_, axis));
    }
  }
  HOST_DEVICE void keep_as_below() {
    below_ = above_;
    fused_.keep_as_below();
    normal_slopes_below_ = normal_slopes_above_;
  }

  /// Shows the cell above, and the rim, as plane k.
  HOST_DEVICE void publish_plane(int k) const {
    publish_cell(k);
    publish_rim(k);
  }
  HOST_DEVICE void publish_cell(int k) const {
    at_.put(at_.planes.primitives(k), above_);
    fused_.publish_plane(k);
    UNROLL
    for (int axis = 0; axis < (kHasEdges ? Shape::kFaces : 0); ++axis) {
      at_.put(at_.planes.normal_slopes(k, axis), State<Flux, 1>{normal_slopes_above_[axis]});
    }
  }
  HOST_DEVICE void publish_rim(int k) const {
    if constexpr (!Traits::kRegisterLimited) rim_.publish(k, scheme_);
  }

  /// The farthest cells of the stencil along z are in registers, and the others in shown planes.
  HOST_DEVICE void predict(int k) {
    const Values here = at_.planes.primitives(k)[at_.entry];
    const auto cell = [&](const Int3& offset) {
      if ((offset[0] | offset[1] | offset[2]) == 0) return here;
      if (offset[2] < -kLead) return below_;
      if (offset[2] > kLead) return above_;
      return at_.planes.primitives(k + offset[2])[at_.entry + offset[0] + offset[1] * at_.step(1)];
    };
    const auto normal_slope = [&](int axis, int side, int n) {
      const Int3 offset = moved({}, axis, side);
      if (!kHasEdges || offset[2] > kLead) return normal_slopes_above_[n];
      if (offset[2] < -kLead) return normal_slopes_below_[n];
      return at_.planes.normal_slopes(k + offset[2],
                                      n)[at_.entry + offset[0] + offset[1] * at_.step(1)][0];
    };
    profile_ = scheme_.predictor.template predict<Flux>(
        cell, normal_slope, gravity(k), at_.flux_spacing(), [&](bool) {
          if (at_.in_tile() && at_.in_patch(k)) count_up(&at_.table.tally->fallbacks, 1);
        });
    if constexpr (Shape::kFaces == 3) {
      normal_slopes_below_ = {normal_slope(0, 0, 0), normal_slope(1, 0, 1), 0};
    }
    UNROLL
    for (int axis = 0; axis < kSides; ++axis) {
      at_.put(at_.planes.upper_states(axis), profile_.upper(axis));
      if constexpr (Traits::kParksStates) {
        at_.put(at_.planes.lower_states(axis), profile_.lower(axis));
      } else {
        lower_states_[axis] = profile_.lower(axis);
      }
    }
    // Only now, since the face states have left the registers.
    fused_.predict(
        k, [&](int axis, int side) { return converted<Real>(cell(moved({}, axis, side))); },
        scheme_.predictor.steepness);
    below_ = cell({0, 0, -kLead});
    if constexpr (kHasEdges) induction_.take_centre(profile_.electric_field);
  }

  /// Solves the bottom of plane k, which completes the fluxes of the cell below.
  HOST_DEVICE void solve_bottom(int k) {
    const Values above = profile_.lower(2);
    const Values below = kept(kTopState);
    keep(kTopState, profile_.upper(2));
    Values flux;
    forget(flux);
    forget(updated_);
    if (k >= 0 && (kHasEdges || at_.in_tile())) {
      flux = solve_face(2, k, below, above);
      if (k > 0) update_cell(k - 1, kept(kBottomFlux), flux);
    } else {
      fused_.forget_bottom();
    }
    keep(kBottomFlux, flux);
    if constexpr (kHasEdges) {
      induction_.publish_bottom(flux, courant(2, flux, below, above), profile_.electric_field);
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
          Traits::kParksStates ? at_.planes.lower_states(axis)[at_.entry] : lower_states_[axis];
      flux = solve_face(axis, k, below, above);
      if constexpr (kHasEdges) induction_.take_side(axis, flux, courant(axis, flux, below, above));
    }
    if constexpr (kHasEdges) induction_.add_cell_field(flux);
    at_.put(at_.planes.fluxes(axis), flux);
  }

  /// From the fluxes through the cell's two faces along z.
  HOST_DEVICE void update_cell(int k, const Values& bottom_flux, const Values& top_flux) {
    if (!at_.in_tile()) return;
    const auto outflow = [&](int axis) {
      if (axis == 2) return converted<Real>(top_flux) - converted<Real>(bottom_flux);
      const auto fluxes = at_.planes.fluxes(axis);
      return converted<Real>(fluxes[at_.entry + at_.step(axis)]) -
             converted<Real>(fluxes[at_.entry]);
    };
    updated_ = updated_cell<kDimensions>(old_, outflow, at_.header.spacing);
    fused_.update_cell(k, old_, updated_, Real{bottom_flux[0]} + Real{top_flux[0]});
    UNROLL
    for (int n = 0; n < Shape::kVariables; ++n) {
      if (Shape::face_axis(n) == kCellCentred) at_.end().at(n, at_.cell(k)) = updated_[n];
    }
    if constexpr (Shape::kFaces == 1) keep_normal_field();
    if constexpr (!kHasEdges) complete_cell(k, updated_);
  }

  /// Completes the field on the bottom of plane k, and with it the cell below, whose rate is now
  /// known.
  HOST_DEVICE void update_bottom(int k) {
    if (!at_.in_tile()) return;
    const Stored u = induction_.update_bottom(k, updated_);
    if (k > 0) complete_cell(k - 1, u);
  }

  /// Needs all faces and edges of plane k.
  HOST_DEVICE void record(int k) const {
    if (k < 0) return;
    if constexpr ((Plan::kOptions & march::kKeepsMassFluxes) != 0) {
      if (at_.inputs.fields.mass_flux.exists()) keep_mass_fluxes(at_, k, kept(kBottomFlux)[0]);
    }
    if (!at_.table.has_registers || at_.header.register_faces == 0) return;
    keep_surface(at_, k, converted<Real>(kept(kBottomFlux)));
    fused_.keep_surface(k);
  }

 private:
  /// What a column keeps of the cell below.
  enum Kept { kTopState, kBottomFlux };
  HOST_DEVICE Values kept(Kept which) const {
    return kSparesRegisters ? at_.planes.kept(which)[at_.entry] : kept_[which];
  }
  HOST_DEVICE void keep(Kept which, const Values& values) {
    if constexpr (kSparesRegisters) {
      at_.put(at_.planes.kept(which), values);
    } else {
      kept_[which] = values;
    }
  }

  HOST_DEVICE auto gravity(int k) const {
    if constexpr (Plan::kUsesAnyScratch) {
      return Accelerations<Flux, Real>::in(at_.header.accelerations, at_.cell(k));
    } else {
      return typename FusedWork<Plan>::Gravity{fused_, k};
    }
  }

  HOST_DEVICE void complete_cell(int k, Stored u) {
    fused_.complete_cell(k, u);
    const auto& equations = scheme_.equations();
    rate_ = max(rate_, cfl_rate<kDimensions>(equations, equations.primitive(u),
                                             at_.header.spacing.inverse_dx));
  }

  HOST_DEVICE Flux courant(int axis, const Values& flux, const Values& below,
                           const Values& above) const {
    return half_courant(flux[0], below[0], above[0], at_.flux_spacing().dt_over_dx[axis]);
  }

  /// Returns the flux.
  HOST_DEVICE Values solve_face(int axis, [[maybe_unused]] int k, const Values& below,
                                const Values& above) {
    if constexpr (Plan::kUsesAnyScratch && Adiabatic<typename Scheme::Equations>) {
      if (at_.inputs.fields.face_velocity.exists() && at_.stores_face(axis) &&
          (axis == 2 || at_.in_patch(k))) {
        at_.header.face_gas.keep(axis, at_.cell_afresh(k), converted<Real>(below),
                                 converted<Real>(above));
      }
    }
    const Values flux =
        flux_along(axis, scheme_.predictor.equations, below, above, at_.flux_spacing());
    fused_.solve_face(axis, converted<Real>(below), converted<Real>(above), flux[0]);
    return flux;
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
  ThreadState<Plan> at_;
  RimCell<Plan> rim_;
  Induction<Plan> induction_;
  FusedWork<Plan> fused_;

  Cell<Shape> fetched_{};
  Values below_{}, above_{};  ///< Primitive.
  State<Flux, 3> normal_slopes_below_{}, normal_slopes_above_{};
  typename Scheme::CellProfile profile_{};
  std::array<Values, kSides> lower_states_{};
  std::array<Values, kKeptStates> kept_{};
  Stored old_{}, updated_{};
  Real rate_ = 0;
};

}  // namespace dispatch
