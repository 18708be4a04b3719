// Constrained transport in one GPU thread's column, in 2D and 3D: from the fluxes through faces to
// the electric field on edges, and from that to the new magnetic field on faces.
#pragma once

#include "physics/gpu/thread_state.hpp"
#include "physics/numerics/constrained_transport.hpp"

namespace dispatch {

template <class Plan>
class Induction {
  using Shape = typename Plan::Shape;
  using Real = typename Shape::Real;
  using Flux = typename Plan::Flux;
  using Values = State<Flux, Shape::kVariables>;
  using Edges = State<Real, 4>;
  using Four = State<Flux, 4>;
  static constexpr int kDimensions = Shape::kDimensions;

 public:
  HOST_DEVICE explicit Induction(const ThreadState<Plan>& thread) : at_(thread) {}

  HOST_DEVICE void fetch_old_face(int axis, int k) {
    forget(old_faces_[axis]);
    if (!at_.has_face(axis) || k < 0) return;
    old_faces_[axis] = at_.start().at(Shape::face_variable(axis), at_.cell(k), axis);
  }

  /// `centre` is the cell's predicted E.
  HOST_DEVICE void take_centre(const State<Flux, 3>& centre) { cell_field_ = centre[2]; }

  HOST_DEVICE void publish_bottom(const Values& flux, Flux half_courant,
                                  const State<Flux, 3>& centre) const {
    UNROLL
    for (int along = 0; along < 2; ++along) {
      if (!at_.is_active()) return;
      const Flux field_below = at_.planes.bottom_fields(along)[at_.entry][3];
      at_.put(at_.planes.bottom_fields(along), Four{electric_field_of_flux(flux, 2, along),
                                                    half_courant, field_below, centre[along]});
    }
  }

  // In the plane of side fluxes, those of the field give way to what vertical edges need.

  HOST_DEVICE void forget_side(int axis) { forget(side_fields_[axis]); }
  HOST_DEVICE void take_side(int axis, Values& flux, Flux half_courant) {
    side_fields_[axis] = {electric_field_of_flux(flux, axis, 1 - axis), half_courant};
    flux[kFaceField] = electric_field_of_flux(flux, axis, 2);
    flux[kFaceCourant] = half_courant;
  }
  HOST_DEVICE void add_cell_field(Values& flux) const {
    // In 2D the last place holds the flux of Bz, so the cell's field goes with the edges.
    if (kDimensions == 3) flux[kCellField] = cell_field_;
    if (kDimensions == 2) at_.put(at_.planes.bottom_edges(), Edges{cell_field_});
  }

  HOST_DEVICE void solve_vertical_edge() const {
    if (!at_.has_corner()) return;
    const auto face = [&](int axis, int entry) {
      const Values flux = at_.planes.fluxes(axis)[entry];
      return FaceField<Flux>{flux[kFaceField], flux[kFaceCourant]};
    };
    const auto centre = [&](int axis, int entry) {
      return kDimensions == 3 ? at_.planes.fluxes(axis)[entry][kCellField]
                              : converted<Flux>(at_.planes.bottom_edges()[entry][0]);
    };
    const int c = at_.entry;
    const int south = c - at_.step(1);
    const Real field = upwinded_emf<Flux>(
        {{face(0, south), face(0, c)},
         {face(1, c - 1), face(1, c)},
         {{{centre(0, south - 1), centre(0, south)}, {centre(1, c - 1), centre(0, c)}}}});
    at_.planes.vertical_edges().put(c, {field});
  }

  /// Completes the faces along x and y of plane k - 1 with the bottom edges of plane k.
  HOST_DEVICE void update_side_faces(int k) {
    Edges edges{};
    Edges edges_below{};
    if constexpr (kDimensions == 3) {
      if (k >= 0) edges = {bottom_edge(0), bottom_edge(1)};
      if (k > 0 && at_.is_active()) edges_below = at_.planes.bottom_edges()[at_.entry];
      side_fields_below_ = side_fields_;
    }
    const auto difference = [&](int along, int across) {
      if (along != 2) return edges[along] - edges_below[along];
      return at_.planes.vertical_edges()[at_.entry + at_.step(across)][0] -
             at_.planes.vertical_edges()[at_.entry][0];
    };
    UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      if (k > 0 && at_.has_face(axis)) edges[2 + axis] = update_face(axis, k - 1, difference);
    }
    at_.put(at_.planes.bottom_edges(), edges);
  }

  /// Completes the bottom of plane k. Returns `u` with the new field of the cell below.
  HOST_DEVICE typename Shape::Values update_bottom(int k, typename Shape::Values u) {
    const auto edges = at_.planes.bottom_edges();
    const Edges own = edges[at_.entry];
    const std::array next{edges[at_.entry + 1], edges[at_.entry + at_.step(1)]};
    if constexpr (kDimensions == 3) {
      const Real field = update_face(
          2, k, [&](int along, int across) { return next[across][along] - own[along]; });
      u[Shape::face_variable(2)] = between_faces(bottom_field_, field);
      bottom_field_ = field;
    }
    UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      u[Shape::face_variable(axis)] = between_faces(own[2 + axis], next[axis][2 + axis]);
    }
    return u;
  }

 private:
  // Ez on the face, half its Courant number, and Ez in the cell.
  static constexpr int kFaceField = Shape::kVariables - 3;
  static constexpr int kFaceCourant = Shape::kVariables - 2;
  static constexpr int kCellField = Shape::kVariables - 1;

  /// E on the lower edge of the bottom that runs along x or y. Where that is no edge of the tile,
  /// the value means nothing and goes unused, which costs less than a branch.
  HOST_DEVICE Real bottom_edge(int along) const {
    const int axis = 1 - along;
    const Four lower = at_.planes.bottom_fields(along)[at_.entry - at_.step(axis)];
    const Four upper = at_.planes.bottom_fields(along)[at_.entry];
    const std::array<FaceField<Flux>, 2> bottoms{{{lower[0], lower[1]}, {upper[0], upper[1]}}};
    const std::array<FaceField<Flux>, 2> sides{side_fields_below_[axis], side_fields_[axis]};
    // The formula is symmetric in the two axes across the edge.
    return upwinded_emf<Flux>({sides, bottoms, {{{lower[2], upper[2]}, {lower[3], upper[3]}}}});
  }

  template <class Difference>
  HOST_DEVICE Real update_face(int axis, int k, const Difference& difference) const {
    const Real field = advance_face<kDimensions>(old_faces_[axis], axis, difference,
                                                 at_.header.spacing.dt_over_dx);
    if (at_.stores_face(axis)) at_.end().at(Shape::face_variable(axis), at_.cell(k), axis) = field;
    return field;
  }

  ThreadState<Plan> at_;
  std::array<Real, 3> old_faces_{};
  Flux cell_field_ = 0;  ///< Ez.
  /// On the lower faces along x and y: Ey and Ex.
  std::array<FaceField<Flux>, 2> side_fields_{}, side_fields_below_{};
  Real bottom_field_ = 0;  ///< The new Bz below the cell.
};

}  // namespace dispatch
