// The mesh as kernels see it. Everything here is borrowed from a Fields object.
#pragma once

#include <cmath>

#include "patches/domain.hpp"
#include "patches/layout.hpp"
#include "patches/tally.hpp"

namespace dispatch {

constexpr int kOutside = -1;  ///< In place of a neighbour, beyond a physical boundary.

/// A step is at most 2^this ticks, however deep the tree.
constexpr int kLongestTimeBin = 5;
constexpr int kTimeBins = kLongestTimeBin + 1;

/// The clock within a step, in units of the shortest substep.
struct Tick {
  unsigned index = 0;
  double dt = 0;
  double time = 0;
  std::int64_t serial = 0;  ///< Counts the settings of the clock.
  /// Not 0 once the device has found a rate that the host must act on. The work that was queued
  /// ahead then does nothing.
  std::int64_t halted = 0;
};

/// Of the substep in progress, or about to begin.
enum class Moment { start, end };

/// Which cells of a patch: all, or those that flux corrections can change.
enum class Coverage { whole, corrected };

struct PatchRecord {
  /// Two states, any flux registers and mismatches, kept fields, Additions, cached fields, and
  /// marks.
  std::byte* slot = nullptr;
  PatchKey key;
  std::uint8_t parity = 0;          ///< Which state was current at tick 0.
  std::uint8_t time_bin = 0;        ///< A substep lasts 2^time_bin ticks.
  std::uint8_t register_faces = 0;  ///< A bit for each face whose fluxes must be kept.

  /// Ticks since the substep in progress began; 0 if the patch is due.
  HOST_DEVICE unsigned ticks_into_step(unsigned tick) const {
    return tick & ((1U << time_bin) - 1);
  }
  HOST_DEVICE bool is_due(unsigned tick) const { return ticks_into_step(tick) == 0; }
  /// Which state holds the start of that substep. The other holds its end.
  HOST_DEVICE int start_state(unsigned tick) const {
    return static_cast<int>((parity + (tick >> time_bin)) & 1);
  }
  HOST_DEVICE double fraction_done(unsigned tick) const {
    return static_cast<float>(ticks_into_step(tick)) / static_cast<float>(1U << time_bin);
  }
  /// Of two patches that share a face or an edge, the one that outranks the other owns its flux.
  HOST_DEVICE bool outranks(const PatchRecord& other) const {
    return key.level != other.key.level ? key.level > other.key.level : time_bin < other.time_bin;
  }
};

/// Some patches to be handled by one launch.
struct Bunch {
  const int* patches = nullptr;  ///< On the device.
  int count = 0;
  int first_scratch = 0;  ///< Patch n of the bunch keeps its halo slabs in scratch slot n after it.
  bool at_walls = true;   ///< False only if none of them touches a physical boundary.
  int teams = 1;          ///< That share each patch, in a kernel that is launched `spread`.
};

/// What stays the same throughout a run.
struct StoragePlan {
  Layout layout;
  /// Counted in values: a state, a slot's registers, and a scratch slot.
  int state_values = 0, state_stride = 0, register_values = 0, register_stride = 0;
  int scratch_values = 0;
  /// In a slot, in bytes.
  int first_kept = 0, first_addition = 0, first_cached = 0, first_mark = 0;
  bool multirate = false;      ///< Whether neighbours may differ in level or substep.
  bool has_registers = false;  ///< For those, or for open sides.
  bool has_slabs = false;      ///< Otherwise every neighbour is read in place.
};

struct PatchTable : StoragePlan {
#ifdef DISPATCH_KNOWN_PLAN
  // In a kernel that is compiled for one run, constants hide the plan's members.
  DISPATCH_KNOWN_PLAN
#endif
  Domain domain;
  Double3 root_dx{}, root_inverse_dx{};
  /// Where each slab starts in a scratch slot, after the scratch fields.
  std::array<int, kDirections + 1> slab_starts{};
  int first_variable = 0;  ///< The one that states and slabs show as number 0.
  int own_patches = 0;

  const PatchRecord* records =
      nullptr;                  ///< This rank's own patches, then ghost patches of others'.
  const int* around = nullptr;  ///< For each own patch, the patch in each octant.
  Tick* tick = nullptr;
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
  HOST_DEVICE double dt(const PatchRecord& record) const {
    return tick->dt * (1U << record.time_bin);
  }
  /// The length of the substep that has just ended, or has just been cut short.
  HOST_DEVICE double elapsed(const PatchRecord& record) const {
    return record.is_due(tick->index) ? dt(record) : tick->dt * record.ticks_into_step(tick->index);
  }
  HOST_DEVICE double inverse_dx(const PatchRecord& record, int axis) const {
    return root_inverse_dx[axis] * (1U << record.key.level);
  }
  /// That of `Domain::cell_size`, without its division.
  HOST_DEVICE double dx(const PatchRecord& record, int axis) const {
    const std::uint64_t exponent = 1023 - (axis < layout.dimensions ? record.key.level : 0);
    double power_of_two = 0;
    const std::uint64_t bits = exponent << 52;
    std::memcpy(&power_of_two, &bits, sizeof bits);
    return root_dx[axis] * power_of_two;
  }
  HOST_DEVICE double cell_volume(const PatchRecord& record) const {
    return dx(record, 0) * dx(record, 1) * dx(record, 2);
  }
  /// Whether any of a patch's halo is in slabs.
  HOST_DEVICE bool needs_slabs(const PatchRecord& record) const {
    return multirate || touches_wall(record);
  }
  HOST_DEVICE bool touches_wall(const PatchRecord& record) const {
    bool touches = false;
    UNROLL
    for (int face = 0; face < 6; ++face) {
      touches = touches || domain.is_wall(record.key, face / 2, 2 * (face % 2) - 1);
    }
    return touches;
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

  /// The table in which one variable is the only one.
  PatchTable of_variable(int variable) const {
    PatchTable table = *this;
    table.first_variable = variable;
    return table;
  }

  HOST_DEVICE std::byte* kept(std::byte* slot, FieldPlace field = {}) const {
    return slot + first_kept + field.first;
  }
  template <class T>
  HOST_DEVICE T* cached(const PatchRecord& record, FieldPlace field) const {
    return reinterpret_cast<T*>(record.slot + first_cached + field.first);
  }

  HOST_DEVICE Additions& additions(const PatchRecord& record, int tile) const {
    return reinterpret_cast<Additions*>(record.slot + first_addition)[tile];
  }
  /// Tallies what has been added to a state of a patch. One thread of each tile calls it.
  HOST_DEVICE void record_addition(const PatchRecord& record, Moment moment,
                                   const Unconserved<double>& added, int tile = 0) const {
    tally->added.pair_with(added, [](ExactSum& sum, double amount) {
      if (amount != 0) sum.add_atomically(amount);
    });
    tally->most_mass.offer(std::abs(added.floor_mass), static_cast<int>(&record - records));
    tally->most_energy.offer(std::abs(added.floor_energy), static_cast<int>(&record - records));
    if (moment == Moment::start) return;
    Additions& sum = additions(record, tile);
    if (sum.serial != tick->serial) sum = {tick->serial};
    sum.added.pair_with(added, [](double& total, double amount) { total += amount; });
  }

  /// Not 0 in a cell that is being corrected.
  HOST_DEVICE std::uint8_t& mark(const PatchRecord& record, const Int3& cell) const {
    auto* marks = reinterpret_cast<std::uint8_t*>(record.slot + first_mark);
    return marks[cell[0] + layout.patch * (cell[1] + layout.patch * cell[2])];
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
  HOST_DEVICE Block<Real> mismatches(std::byte* slot, int face) const {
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
    Block<Real> block = layout.block(scratch_at<Real>(scratch_slot, slab_starts[direction]),
                                     layout.halo_box(direction), layout.slab_thickness());
    block.data += first_variable * block.stride;
    return block;
  }
  /// A scratch field on faces. Null if it does not exist.
  template <class Real, int Dimensions>
  HOST_DEVICE OnFaces<Real, Dimensions> on_faces(int scratch_slot, FieldPlace field) const {
    return {field.exists() ? scratch_at<Real>(scratch_slot, field.first) : nullptr, layout.patch};
  }
  /// Likewise one in the cells of a patch and its halo.
  template <class Real>
  HOST_DEVICE Block<Real> in_cells(int scratch_slot, FieldPlace field) const {
    const Box box = layout.cells_with_halo();
    return {field.exists() ? scratch_at<Real>(scratch_slot, field.first) : nullptr, box.size[0],
            box.size[1], box.first, box.count()};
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
