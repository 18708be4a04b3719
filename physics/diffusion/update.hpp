// From the fluxes and EMFs in the workspace to the end state.
#pragma once

#include "physics/diffusion/law.hpp"
#include "physics/diffusion/tile.hpp"

namespace dispatch::diffusion {

template <class Real, int Dimensions>
class Updater {
 public:
  HOST_DEVICE explicit Updater(const PatchStage<Real>& patch)
      : patch_(patch),
        start_(patch.table.template start<Real>(patch.record)),
        end_(patch.table.template end<Real>(patch.record)),
        changes_(patch.law.template copy<Real>(patch.table, patch.record, patch.law.changes)),
        dt_(static_cast<Real>(patch.stage.dt)),
        memory_(static_cast<Real>(patch.stage.memory)) {}

  bool is_near_floor = false;  ///< As in the tally.

  /// A variable at the start of the stage, and its change in the last one.
  template <class V>
  struct Earlier {
    V value, change;
  };
  /// Of momentum and energy.
  template <class V>
  using EarlierCell = std::array<Earlier<V>, 4>;

  template <class V>
  HOST_DEVICE EarlierCell<V> fetch_cell(const Int3& at) const {
    EarlierCell<V> cell{};
    UNROLL
    for (int n = 0; n < 4; ++n) {
      if (n < 3 ? patch_.has(kViscosity) : patch_.heats())
        cell[n] = fetch<V>(stored_gas::kMomentum + n, at);
    }
    return cell;
  }
  template <class V>
  HOST_DEVICE Earlier<V> fetch_field(int axis, const Int3& at) const {
    return fetch<V>(patch_.table.layout.face_variable(axis), at, face_axis(axis));
  }

  template <class V, class Tile>
  HOST_DEVICE void update_field(const Tile& tile, int axis, const Int3& at,
                                const Earlier<V>& earlier) const {
    advance(patch_.table.layout.face_variable(axis), at, earlier, induction<V>(tile, axis, at),
            face_axis(axis));
  }

  template <class V, class Tile>
  HOST_DEVICE void update_cell(const Tile& tile, const Int3& at, const EarlierCell<V>& earlier) {
    const Layout& layout = patch_.table.layout;
    const Workspace& work = patch_.work;
    const auto cell = tile.template cursor<V>(at);
    const auto inflow = [&](int value) {
      return sum_over_axes<Dimensions>([&](int axis) {
        return V(patch_.inverse_dx[axis]) *
               (load_as<V>(tile.flux(axis, value, at)) -
                load_as<V>(tile.flux(axis, value, Tile::next(at, axis))));
      });
    };
    // What goes into motion and field is no heat. A lone stage knows that to second order too.
    const V half_dt = V(patch_.stage.has_others ? 0 : dt_ / 2);
    const V volume = reciprocal(cell[Workspace::kDensity]);
    V power = V(0);
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (patch_.has(kViscosity)) {
        const V force = inflow(work.momentum_flux + axis);
        advance(stored_gas::kMomentum + axis, at, earlier[axis], force);
        power = power + (cell[work.velocity + axis] + half_dt * force * volume) * force;
      }
      if (patch_.has(kResistivity) && patch_.heats()) {
        const V growth = between_faces(induction<V>(tile, axis, at),
                                       induction<V>(tile, axis, Tile::next(at, axis)));
        power = power + (cell[work.field + axis] + half_dt * growth) * growth;
      }
    }
    if (patch_.heats()) {
      const V gain = inflow(work.energy_flux);
      advance(stored_gas::kEnergy, at, earlier[3], gain);
      if (patch_.carries_heat()) advance_rare(layout.internal_energy.first, at, gain - power);
      if (!patch_.stage.has_others)
        check_heat(cell[Workspace::kDensity] * cell[work.temperature], gain - power,
                   earlier[3].value);
    }
    for (int n = 0; n < patch_.scalars(); ++n)
      advance_rare(layout.scalars.first + n, at, inflow(work.scalar_fluxes + n));
  }

 private:
  HOST_DEVICE static int face_axis(int axis) { return axis < Dimensions ? axis : kCellCentred; }
  HOST_DEVICE Real* change_of(int variable, const Int3& at, int face_axis) const {
    return &changes_.at(patch_.law.place_of(patch_.table.layout, variable), at, face_axis);
  }

  template <class V>
  HOST_DEVICE Earlier<V> fetch(int variable, const Int3& at, int face_axis = kCellCentred) const {
    return {load_as<V>(&start_.at(variable, at, face_axis)),
            patch_.stage.is_first ? V(0) : load_as<V>(change_of(variable, at, face_axis))};
  }
  template <class V>
  HOST_DEVICE void advance(int variable, const Int3& at, const Earlier<V>& earlier, const V& growth,
                           int face_axis = kCellCentred) const {
    const V change = multiply_add(V(memory_), earlier.change, product(V(dt_), growth));
    if (patch_.stage.has_others) store_to(change_of(variable, at, face_axis), change);
    store_to(&end_.at(variable, at, face_axis), earlier.value + change);
  }
  /// For a variable that is not worth registers to fetch it ahead.
  template <class V>
  HOST_DEVICE void advance_rare(int variable, const Int3& at, const V& growth) const {
    advance(variable, at, fetch<V>(variable, at), growth);
  }

  /// The rate of change of the field normal to a face.
  template <class V, class Tile>
  HOST_DEVICE V induction(const Tile& tile, int axis, const Int3& at) const {
    const auto slope = [&](int along, int across) {
      if (across >= Dimensions) return V(0);
      return product(
          V(patch_.inverse_dx[across]),
          load_as<V>(tile.emf(along, Tile::next(at, across))) - load_as<V>(tile.emf(along, at)));
    };
    const int a = (axis + 1) % 3, b = (axis + 2) % 3;
    return slope(a, b) - slope(b, a);
  }

  /// Whether twice the heating would leave an internal energy that the total can hold.
  template <class V>
  HOST_DEVICE void check_heat(const V& pressure, const V& heating, const V& energy) {
    const V least = stored_gas::Gas<V>::least_internal_energy(energy);
    const V left = pressure + V(Real(patch_.law.gas.gamma - 1)) * (V(2 * dt_) * heating - least);
    is_near_floor = is_near_floor || any(!(left > V(0)));
  }

  const PatchStage<Real>& patch_;
  Block<Real> start_, end_, changes_;
  Real dt_, memory_;
};

}  // namespace dispatch::diffusion
