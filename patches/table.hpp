// The mesh as kernels see it. Everything here is borrowed from a Fields object.
#pragma once

#include "patches/domain.hpp"
#include "patches/layout.hpp"
#include "patches/tally.hpp"

namespace dispatch {

constexpr int kOutside = -1;  ///< In place of a neighbour, beyond a physical boundary.

/// The clock within a step, in units of the shortest substep.
struct Tick {
  unsigned index = 0;
  double dt = 0;
  double time = 0;
  std::int64_t serial = 0;            ///< Counts the settings of the clock.
  mutable std::int64_t failures = 0;  ///< Infinite rates that the device has counted.
};

/// Of the substep in progress, or about to begin.
enum class Moment { start, end };

/// Which cells of a patch: all, or those that flux corrections can change.
enum class Coverage { whole, corrected };

struct PatchRecord {
  std::byte* slot = nullptr;  ///< Two states, any flux registers and debts, Additions, marks.
  PatchKey key;
  std::uint8_t parity = 0;          ///< Which state was current at tick 0.
  std::uint8_t shift = 0;           ///< A substep lasts 2^shift ticks.
  std::uint8_t register_faces = 0;  ///< A bit for each face whose fluxes must be kept.

  /// Ticks since the substep in progress began; 0 if the patch is due.
  HOST_DEVICE unsigned ticks_into_step(unsigned tick) const { return tick & ((1U << shift) - 1); }
  HOST_DEVICE bool is_due(unsigned tick) const { return ticks_into_step(tick) == 0; }
  /// Which state holds the start of that substep. The other holds its end.
  HOST_DEVICE int start_state(unsigned tick) const {
    return static_cast<int>((parity + (tick >> shift)) & 1);
  }
  HOST_DEVICE double fraction_done(unsigned tick) const {
    return static_cast<float>(ticks_into_step(tick)) / static_cast<float>(1U << shift);
  }
  /// Of two patches that share a face or an edge, the one that outranks the other owns its flux.
  HOST_DEVICE bool outranks(const PatchRecord& other) const {
    return key.level != other.key.level ? key.level > other.key.level : shift < other.shift;
  }
};

/// Some patches to be handled by one launch.
struct Bunch {
  const int* patches = nullptr;  ///< On the device.
  int count = 0;
  int first_scratch = 0;  ///< Patch n of the bunch keeps its halo slabs in scratch slot n after it.
};

struct PatchTable {
  Domain domain;
  Layout layout;
  Double3 root_inverse_dx{};
  /// Counted in values: a state, a slot's registers, and where each slab starts in a scratch slot.
  int state_values = 0, state_stride = 0, register_values = 0, register_stride = 0;
  std::array<int, kDirections + 1> slab_starts{};
  /// Counted in values: a scratch slot, and its parts after the slabs. 0 for a part that it lacks.
  int scratch_values = 0, first_mass_flux = 0, first_acceleration = 0;
  int first_face_velocity = 0, first_face_pressure = 0, first_slope_excess = 0;
  int first_variable = 0;  ///< The one that states and slabs show as number 0.
  int first_mark = 0;      ///< In bytes.
  int own_patches = 0;
  bool has_registers = false;
  bool has_slabs = false;  ///< Otherwise every neighbour is read in place.

  const PatchRecord* records = nullptr;  ///< This rank's own patches, then proxies of others'.
  const int* around = nullptr;           ///< For each own patch, the patch in each octant.
  const Tick* tick = nullptr;
  std::byte* scratch = nullptr;
  double* rates = nullptr;  ///< Written by the solver for each patch that it advances.
  Tally* tally = nullptr;

  HOST_DEVICE int neighbour(int patch, int octant) const {
    return around[static_cast<std::ptrdiff_t>(patch) * octant_count(layout.dimensions) + octant];
  }
  /// The patch that holds a cell, given in the indices of `patch`.
  HOST_DEVICE int patch_at(int patch, const Int3& cell) const {
    return neighbour(patch, octant_of(layout.dimensions, layout.patch, cell));
  }
  /// A patch from which the halo in a direction is filled, beyond a boundary by way of a mirror.
  HOST_DEVICE int halo_source(int patch, int direction) const {
    Int3 sides = sides_of(direction);
    UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (sides[axis] != 0 && domain.is_wall(records[patch].key, axis, sides[axis]))
        sides[axis] = 0;
    }
    return neighbour(patch, octant_towards(layout.dimensions, direction_of(sides)));
  }
  HOST_DEVICE double dt(const PatchRecord& record) const { return tick->dt * (1U << record.shift); }
  /// The length of the substep that has just ended, or has just been cut short.
  HOST_DEVICE double elapsed(const PatchRecord& record) const {
    return record.is_due(tick->index) ? dt(record) : tick->dt * record.ticks_into_step(tick->index);
  }
  HOST_DEVICE double inverse_dx(const PatchRecord& record, int axis) const {
    return root_inverse_dx[axis] * (1U << record.key.level);
  }

  template <class Real>
  HOST_DEVICE Block<Real> state(std::byte* slot, int which) const {
    const Int3 size = layout.cells().size;
    return {reinterpret_cast<Real*>(slot) + which * state_values + first_variable * state_stride,
            size[0],
            size[1],
            {},
            state_stride};
  }
  /// The same from a state's address, for kernels that know their dimensions.
  template <int Dimensions, class Real>
  HOST_DEVICE Block<Real> state_in(Real* data) const {
    return {data, layout.patch, Dimensions > 1 ? layout.patch : 1, {}, state_stride};
  }
  template <class Real>
  HOST_DEVICE Block<Real> start(const PatchRecord& record) const {
    return state<Real>(record.slot, record.start_state(tick->index));
  }
  template <class Real>
  HOST_DEVICE Block<Real> end(const PatchRecord& record) const {
    return state<Real>(record.slot, 1 - record.start_state(tick->index));
  }

  template <class Real>
  HOST_DEVICE Block<Real> state_at(const PatchRecord& record, Moment moment) const {
    return moment == Moment::start ? start<Real>(record) : end<Real>(record);
  }

  /// The table in which one scalar is the only variable.
  PatchTable of_scalar(int scalar) const {
    PatchTable table = *this;
    table.first_variable = layout.first_scalar() + scalar;
    return table;
  }

  HOST_DEVICE Additions& additions(const PatchRecord& record) const {
    return reinterpret_cast<Additions*>(record.slot + first_mark)[-1];
  }
  /// Tallies what has been added to a state of a patch. One thread calls it.
  HOST_DEVICE void record_addition(const PatchRecord& record, Moment moment,
                                   const Unconserved<double>& added) const {
    if (added.floor_mass == 0 && added.floor_energy == 0 && added.gravity_energy_error == 0) return;
    tally->added.floor_mass.add_atomically(added.floor_mass);
    tally->added.floor_energy.add_atomically(added.floor_energy);
    tally->added.gravity_energy_error.add_atomically(added.gravity_energy_error);
    tally->most_mass.offer(std::abs(added.floor_mass), static_cast<int>(&record - records));
    tally->most_energy.offer(std::abs(added.floor_energy), static_cast<int>(&record - records));
    if (moment == Moment::start) return;
    Additions& sum = additions(record);
    if (sum.serial != tick->serial) sum = {tick->serial};
    sum.added.floor_mass += added.floor_mass;
    sum.added.floor_energy += added.floor_energy;
    sum.added.gravity_energy_error += added.gravity_energy_error;
  }

  /// Not 0 in a cell that is being redone.
  HOST_DEVICE std::uint8_t& mark(const PatchRecord& record, const Int3& cell) const {
    auto* marks = reinterpret_cast<std::uint8_t*>(record.slot + first_mark);
    return marks[cell[0] + layout.patch * (cell[1] + layout.patch * cell[2])];
  }

  /// Not 0 where dual energy trusted the total in the latest substep. Only with flux registers.
  HOST_DEVICE std::uint8_t& is_warm(const PatchRecord& record, const Int3& cell) const {
    return (&mark(record, cell))[layout.cells().count()];
  }

  /// The fluxes through one face in the patch's latest substep.
  template <class Real>
  HOST_DEVICE Block<Real> fluxes(std::byte* slot, int axis, int side) const {
    const Box box = layout.register_box(axis, side);
    const int offset =
        2 * state_values + (2 * axis + side) * layout.register_variables() * register_stride;
    return {reinterpret_cast<Real*>(slot) + offset, box.size[0], box.size[1], box.first,
            register_stride};
  }
  template <class Real>
  HOST_DEVICE Block<Real> fluxes(std::byte* slot, int face) const {
    return fluxes<Real>(slot, face / 2, face % 2);
  }
  /// What the owners' fluxes have carried through that face beyond the patch's own.
  template <class Real>
  HOST_DEVICE Block<Real> debts(std::byte* slot, int face) const {
    Block<Real> block = fluxes<Real>(slot, face);
    block.data += register_values;
    return block;
  }

  /// Whether the neighbour in a direction is on the same level and at the same time.
  HOST_DEVICE bool reads_in_place(int patch, int other) const {
    return other != kOutside && records[other].key.level == records[patch].key.level &&
           records[other].is_due(tick->index);
  }
  template <class Real>
  HOST_DEVICE Real* scratch_at(int scratch_slot, int offset) const {
    return reinterpret_cast<Real*>(scratch) +
           static_cast<std::ptrdiff_t>(scratch_slot) * scratch_values + offset;
  }
  template <class Real>
  HOST_DEVICE Block<Real> halo_slab(int scratch_slot, int direction) const {
    Block<Real> block =
        layout.block(scratch_at<Real>(scratch_slot, slab_starts[direction]),
                     slab(layout.dimensions, layout.patch, direction, kHalo), kHalo);
    block.data += first_variable * block.stride;
    return block;
  }
  /// Values on the faces of a patch, from `first` on in a scratch slot. Null if that is 0.
  template <class Real, int Dimensions>
  HOST_DEVICE OnFaces<Real, Dimensions> on_faces(int scratch_slot, int first) const {
    return {first == 0 ? nullptr : scratch_at<Real>(scratch_slot, first), layout.patch};
  }
  template <class Real, int Dimensions>
  HOST_DEVICE OnFaces<Real, Dimensions> mass_fluxes(int scratch_slot) const {
    return on_faces<Real, Dimensions>(scratch_slot, first_mass_flux);
  }
  /// Likewise a vector in each cell of the patch and its halo.
  template <class Real>
  HOST_DEVICE Block<Real> in_cells(int scratch_slot, int first) const {
    const Box box = layout.cells_with_halo();
    return {first == 0 ? nullptr : scratch_at<Real>(scratch_slot, first), box.size[0], box.size[1],
            box.first, box.count()};
  }
  template <class Real>
  HOST_DEVICE Block<Real> accelerations(int scratch_slot) const {
    return in_cells<Real>(scratch_slot, first_acceleration);
  }
  /// What a due patch sees in a direction, in its own indices: a neighbour, or a halo slab.
  template <class Real>
  HOST_DEVICE Block<Real> view(int patch, int scratch_slot, int direction) const {
    const int other = neighbour(patch, octant_towards(layout.dimensions, direction));
    if (!reads_in_place(patch, other)) return halo_slab<Real>(scratch_slot, direction);
    Block<Real> block = start<Real>(records[other]);
    block.first = layout.patch * sides_of(direction);
    return block;
  }
};

/// A patch and its halo as 27 views. On the GPU it belongs in shared memory.
template <class Shape>
struct Views {
  std::array<Block<typename Shape::Real>, kDirections> blocks;

  /// The team must synchronise before reading.
  HOST_DEVICE void find(const PatchTable& table, int patch, int scratch_slot, const Team& team) {
    const int reach = direction_reach(Shape::kDimensions);
    for (int direction = kSelf - reach + team.lane; direction <= kSelf + reach;
         direction += team.size) {
      blocks[direction] = table.view<typename Shape::Real>(patch, scratch_slot, direction);
    }
  }
  HOST_DEVICE Cell<Shape> read(const Int3& at, int edge) const {
    return Cell<Shape>::read(blocks[direction_of(at, edge)], at);
  }
};

}  // namespace dispatch
