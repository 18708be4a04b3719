// What a first-order flux correction changes in one cell. The two cells of a face each find the
// same change there, so neither has to wait for the other.
#pragma once

#include "physics/fofc/tile_edges.hpp"
#include "physics/gravity/kick.hpp"

namespace dispatch {

template <class Scheme>
struct CorrectedCell {
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;
  using Values = typename Shape::Values;
  using Equations = typename Scheme::Equations;
  static constexpr bool kHasEdges = Shape::kFaces > 1;

  const Marks& marks;
  const FluxesByOrder<Scheme>& fluxes;
  const FluxRecorder<Shape, true>& recorder;
  Block<Real> state;
  const GravityStep<Real>& gravity;
  GravityWork<double>& gravity_work;
  const TileEdges<Scheme>* edges = nullptr;

  HOST_DEVICE void operator()(const Int3& at) const {
    NO_UNROLL
    for (int face = 0; face < 2 * Shape::kDimensions; ++face) {
      const int axis = face / 2;
      const int side = face % 2;
      const Int3 place = moved(at, axis, side);
      const bool drops_order = marks.touching(place, axis).is_first();
      if (!drops_order && !has_changed_edge(axis, place)) continue;
      correct_face(at, axis, side, drops_order);
      if constexpr (kHasEdges) {
        // An upper face is left to the next cell, if the patch has one.
        if (side == 0 || at[axis] + 1 == fluxes.edge) move_field(axis, place);
      }
    }
  }

 private:
  /// The two edges of a face that move field component `carried` through it are at `end` 0 and 1.
  HOST_DEVICE const auto& edge_of(int axis, const Int3& place, int carried, int end) const {
    return edges->at(3 - axis - carried, moved(place, carried, end));
  }

  HOST_DEVICE bool has_changed_edge(int axis, const Int3& place) const {
    bool changed = false;
    if constexpr (kHasEdges) {
      UNROLL
      for (int carried = 0; carried < Shape::kFaces; ++carried) {
        if (carried == axis) continue;
        changed = changed || edge_of(axis, place, carried, 0).change != 0 ||
                  edge_of(axis, place, carried, 1).change != 0;
      }
    }
    return changed;
  }

  HOST_DEVICE void move_field(int axis, const Int3& place) const {
    const auto difference = [&](int /*along*/, int across) {
      return edge_of(axis, place, across, 1).change - edge_of(axis, place, across, 0).change;
    };
    Real& field = state.at(Shape::face_variable(axis), place, axis);
    field = advance_face<Shape::kDimensions>(field, axis, difference, fluxes.spacing.dt_over_dx);
  }

  HOST_DEVICE void correct_face(const Int3& at, int axis, int side, bool drops_order) const {
    const Int3 place = moved(at, axis, side);
    const Real inward = Real(1 - 2 * side) * fluxes.spacing.dt_over_dx[axis];
    const ByOrder<Values> gas = drops_order ? fluxes.on_face(axis, place) : ByOrder<Values>{};
    Values change = gas.change();
    if constexpr (kHasEdges && Adiabatic<Equations>) {
      change[Equations::kEnergy] += missing_poynting_flux(axis, place, drops_order, gas.first);
    }
    recorder.flux(axis, place, change);
    UNROLL
    for (int n = 0; n < Shape::kVariables; ++n) {
      if (Shape::face_axis(n) == kCellCentred) state.at(n, at) += inward * change[n];
    }
    if (!drops_order) return;
    if constexpr (GasLike<Equations>) {
      if (fluxes.accelerations.data != nullptr) kick(at, axis, inward, change);
    }
    for (int n = Shape::kVariables; n < marks.table.layout.scalars.end(); ++n) {
      const Real carried = fluxes.of_scalar(n, axis, place, gas).change();
      recorder.scalar(axis, place, n, carried);
      state.at(n, at) += inward * carried;
    }
  }

  /// Gravity's share of the mass that the change of a face's flux brings.
  HOST_DEVICE void kick(const Int3& at, int axis, Real inward, const Values& change) const {
    const GravityKick<Real> kick =
        gravity.kick(stored_acceleration<Real>(fluxes.accelerations, Shape::kDimensions, at),
                     fluxes.layout, fluxes.views.blocks[kSelf], at);
    const auto gained = State<Real, 4>::from([&](int n) { return inward * change[n]; });
    gravity_work.add(
        gravity.add(kick.gain({}, gained, kick.half_kick.pick(axis) * change[0]), state, at));
  }

  /// The energy of the field that a face's edges move through it, beyond what its flux allows for.
  /// Without this a cell pays for the field from its internal energy, and at low beta the
  /// neighbours of a corrected cell fail in turn. A face that keeps the solver's flux answers only
  /// for the change, and its `first_order_flux` is 0.
  HOST_DEVICE Real missing_poynting_flux(int axis, const Int3& place, bool drops_order,
                                         const Values& first_order_flux) const {
    const Values gas = fluxes.mean_across(axis, place);
    Real energy = 0;
    UNROLL
    for (int carried = 0; carried < Shape::kFaces; ++carried) {
      if (carried == axis) continue;
      const auto field = [&](int end) {
        const auto& edge = edge_of(axis, place, carried, end);
        return drops_order ? edge.second_order + edge.change : edge.change;
      };
      const int variable = Shape::face_variable(carried);
      const Real by_edges =
          product(Real(0.5) * Real(induction_sign(axis, carried)), field(0) + field(1));
      energy = multiply_add(gas[variable], by_edges - first_order_flux[variable], energy);
    }
    return energy;
  }
};

}  // namespace dispatch
