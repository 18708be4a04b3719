// Brings a plane of cells, with the halo around it, into the workspace.
#pragma once

#include "physics/diffusion/law.hpp"
#include "physics/diffusion/tile.hpp"
#include "physics/kernels/formula_points.hpp"

namespace dispatch::diffusion {

/// A patch and its halo. On the GPU it belongs in shared memory.
template <class Real, int Dimensions>
struct Neighbourhood {
  Views<Shape<Real, 1, Dimensions, false>> views;
  /// From the state of each view to its cached kinetic and magnetic energy, or 0 if it has none.
  std::array<int, kDirections> rest_offsets;

  /// The team must synchronise before reading.
  HOST_DEVICE void find(const PatchStage<Real>& here, int patch, int scratch_slot,
                        const Team& team) {
    const PatchTable& table = here.table;
    views.find(table, patch, scratch_slot, team);
    if (!here.law.processes.keeps_rest(table.layout)) return;
    const int reach = direction_reach(Dimensions);
    for (int direction = kSelf - reach + team.lane; direction <= kSelf + reach;
         direction += team.size) {
      const int other = table.neighbour(patch, octant_towards(Dimensions, direction));
      rest_offsets[direction] = 0;
      if (here.stage.is_first || !table.reads_in_place(patch, other) || other >= table.own_patches)
        continue;
      const PatchRecord& record = table.records[other];
      rest_offsets[direction] = static_cast<int>(table.cached<Real>(record, here.law.rest) -
                                                 table.start<Real>(record).data);
    }
  }
};

template <class Real, int Dimensions>
class Loader {
 public:
  HOST_DEVICE Loader(const PatchStage<Real>& patch, const Neighbourhood<Real, Dimensions>& around)
      : patch_(patch), around_(around) {}

  int bad_process = 0;  ///< As in the tally.

  /// A cell as it is stored. Its field is that on its lower faces.
  template <class V>
  struct Stored {
    stored_gas::Conserved<V> u;
    State<V, 3> upper_field;
    V carried;  ///< The internal energy, or else any cached kinetic and magnetic energy.
    bool has_rest;
  };

  template <class V>
  HOST_DEVICE Stored<V> fetch(const Int3& at) const {
    using namespace stored_gas;
    const Layout& layout = patch_.table.layout;
    const Block<Real> state = view(at);
    const int rest = keeps_rest() ? around_.rest_offsets[direction_of(at, layout.patch)] : 0;
    Stored<V> cell{
        Conserved<V>::from([](int /*n*/) { return V(0); }), {V(0), V(0), V(0)}, V(0), rest != 0};
    const Real* density = &state.at(kDensity, at);
    cell.u[kDensity] = load_as<V>(density);
    if (has_energy(layout)) cell.u[kEnergy] = load_as<V>(&state.at(kEnergy, at));
    if (patch_.carries_heat())
      cell.carried = load_as<V>(&state.at(layout.internal_energy.first, at));
    if (cell.has_rest) cell.carried = load_as<V>(density + rest);
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (!cell.has_rest) cell.u[kMomentum + axis] = load_as<V>(&state.at(kMomentum + axis, at));
      if (!layout.staggered || (cell.has_rest && !patch_.law.processes.along_field)) continue;
      const bool on_faces = axis < Dimensions;
      const Real* lower = &state.at(layout.face_variable(axis), at, on_faces ? axis : kCellCentred);
      cell.u[in_gas::kField + axis] = load_as<V>(lower);
      cell.upper_field[axis] = load_as<V>(lower + (on_faces ? state.step(axis) : 0));
    }
    return cell;
  }

  template <class Tile, class V>
  HOST_DEVICE void put(const Tile& tile, const Int3& at, const Stored<V>& cell) const {
    using namespace stored_gas;
    const Workspace& work = patch_.work;
    const auto put = [&](int value, const V& number) {
      store_to(tile.cell_value(value, at), number);
    };
    Conserved<V> u = cell.u;
    const V volume = reciprocal(u[kDensity]);
    put(Workspace::kDensity, u[kDensity]);
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      V& field = u[in_gas::kField + axis];
      if (patch_.has(kResistivity)) put(work.face_field + axis, field);
      field = between_faces(field, cell.upper_field[axis]);
      if (patch_.has(kResistivity) || patch_.law.processes.along_field)
        put(work.field + axis, field);
      if (patch_.has(kViscosity)) put(work.velocity + axis, product(u[kMomentum + axis], volume));
    }
    if (patch_.heats()) {
      V internal = cell.carried;
      if (!patch_.carries_heat()) {
        const V rest = cell.has_rest ? cell.carried : Gas<V>::kinetic_and_magnetic_energy(u);
        internal = u[kEnergy] - rest;
        if (keeps_rest() && patch_.stage.is_first && patch_.stage.has_others)
          keep_rest(tile, at, rest);
      }
      const V pressure = product(V(Real(patch_.law.gas.gamma - 1)), internal);
      put(work.temperature, product(pressure, volume));
    }
    for (int n = 0; n < patch_.scalars(); ++n) {
      const V scalar = load_as<V>(&view(at).at(patch_.table.layout.scalars.first + n, at));
      put(work.fractions + n, product(scalar, volume));
    }
  }

  template <class Tile>
  HOST_DEVICE void put_coefficients(const Tile& tile, const Box& cells, const Team& team) {
    const Law& law = patch_.law;
    const PatchTable& table = patch_.table;
    if (law.processes.varying == 0 || cells.size[2] == 0) return;
    const auto read_state = [&](const Int3& at, FormulaState& seen) {
      law.gas.read_formula_state(table.layout, view(at), at, seen);
      // A stage may overshoot on its way.
      if (stored_gas::has_energy(table.layout))
        seen[stored_gas::kEnergy] = abs(seen[stored_gas::kEnergy]);
    };
    for_each_point(cells, team, law.coefficients,
                   ImagePoints(table, patch_.record, table.tick->time), read_state,
                   [&](const Int3& at, const auto& values) {
                     UNROLL
                     for (int process = 0; process < kProcesses; ++process) {
                       if (!law.processes.varies(process)) continue;
                       const auto value = static_cast<Real>(values[process]);
                       if (!(value >= 0 && std::isfinite(value)))
                         bad_process = std::max(bad_process, process + 1);
                       *tile.cell_value(patch_.coefficient_place(process), at) = value;
                     }
                   });
  }

 private:
  HOST_DEVICE bool keeps_rest() const {
    return patch_.law.processes.keeps_rest(patch_.table.layout);
  }
  template <class Tile, class V>
  HOST_DEVICE void keep_rest(const Tile& tile, const Int3& at, const V& rest) const {
    if (direction_of(at, patch_.table.layout.patch) != kSelf || !tile.has_row(at[1])) return;
    store_to(
        &patch_.law.template copy<Real>(patch_.table, patch_.record, patch_.law.rest).at(0, at),
        rest);
  }

  HOST_DEVICE const Block<Real>& view(const Int3& at) const {
    return around_.views.blocks[direction_of(at, patch_.table.layout.patch)];
  }

  const PatchStage<Real>& patch_;
  const Neighbourhood<Real, Dimensions>& around_;
};

}  // namespace dispatch::diffusion
