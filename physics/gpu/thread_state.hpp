// Where one GPU thread stands in its tile, and what it can reach from there.
#pragma once

#include "physics/dual_energy/face_gas.hpp"
#include "physics/gpu/planes.hpp"
#include "physics/gpu/tile.hpp"
#include "physics/gravity/in_march.hpp"
#include "physics/numerics/godunov.hpp"

namespace dispatch {

/// Ends the life of values that only some threads will set anew. The compiler would otherwise hold
/// the old ones in registers through the whole march, for the threads that never look at them.
/// Leaving them unset is free, but in a fused kernel ptxas then still keeps the old ones, and
/// spills.
template <class T>
HOST_DEVICE void forget(T& values) {
#if defined(__CUDA_ARCH__) && !defined(__CUDACC_RTC__)
#pragma nv_diag_suppress used_before_set
  T unset;
  values = unset;
#else
  values = {};
#endif
}

/// What all threads of a block need to know of their patch. In shared memory it takes no registers.
template <class Plan>
struct BlockHeader {
  using Shape = typename Plan::Shape;
  using Real = typename Shape::Real;

  Views<Shape> views;
  Block<Real> accelerations, slope_excesses;
  FaceGas<Real, Shape::kDimensions> face_gas;
  Spacing<Real> spacing;
  Spacing<typename Plan::Flux> flux_spacing;
  Real *start, *end, *mass_fluxes;
  std::byte* slot;
  unsigned register_faces;
  // For fused packages.
  std::uint8_t* warm;
  GravityStep<Real> gravity;
  Feed<Real, Plan::kOptions> feed;

  /// The team must synchronise before reading.
  HOST_DEVICE void fill(const PatchTable& table, const MarchInputs& inputs, int patch,
                        int scratch_slot, const Team& team) {
    const PatchRecord& record = table.records[patch];
    const CoupledFields& fields = inputs.fields;
    views.find(table, patch, scratch_slot, team);
    if constexpr (Plan::kHasGravity) feed.find(table, record, scratch_slot, inputs, team);
    if (team.lane != team.size - 1) return;
    mass_fluxes = table.on_faces<Real, Shape::kDimensions>(scratch_slot, fields.mass_flux).data;
    if constexpr (Plan::kUsesAnyScratch) {
      accelerations = table.in_cells<Real>(scratch_slot, fields.acceleration);
      face_gas = {table, scratch_slot, fields};
    }
    if constexpr (Plan::kScalars > 0) {
      slope_excesses = table.in_cells<Real>(scratch_slot, fields.slope_excess);
    }
    if constexpr (Plan::kHasDualEnergy) warm = table.cached<std::uint8_t>(record, fields.warm);
    if constexpr (Plan::kHasGravity) gravity = {table, record, table.dt(record), true};
    spacing = Spacing<Real>::of(table, record);
    flux_spacing = Spacing<typename Plan::Flux>::of(table, record);
    start = table.start<Real>(record).data;
    end = table.end<Real>(record).data;
    slot = record.slot;
    register_faces = record.register_faces;
  }
};

/// What the threads of a block have in common.
template <class Plan>
struct Site {
  const PatchTable& table;
  const MarchInputs& inputs;
  const BlockHeader<Plan>& header;
  Planes<Plan> planes;
  Tile tile;
  Tile::Place corner;  ///< Of the tile in the patch.
};

template <class Plan>
class ThreadState {
 public:
  using Shape = typename Plan::Shape;
  using Real = typename Shape::Real;

  const PatchTable& table;
  const MarchInputs& inputs;
  const BlockHeader<Plan>& header;
  Planes<Plan> planes;
  int entry = 0;  ///< The column's, in each plane.

  HOST_DEVICE ThreadState(const Site<Plan>& site, int thread)
      : table(site.table),
        inputs(site.inputs),
        header(site.header),
        planes(site.planes),
        pitch_(site.tile.pitch()) {
    const Tile& tile = site.tile;
    const bool active = thread < tile.columns();
    // Spare threads follow a column of the lower ring, but write nothing.
    const Tile::Place place = active ? tile.column(thread) : Tile::Place{-1, 0};
    i_ = site.corner.i + place.i;
    j_ = site.corner.j + place.j;
    entry = tile.plane_index(place);
    roles_ = direction_of(cell(0), edge()) << kRoleBits;
    if (!active) return;
    roles_ |= kActive | kPastLowerRing * ((place.i >= 0) + 2 * (place.j >= 0)) |
              kBeforeUpperRing * ((place.i < tile.nx) + 2 * (place.j < tile.ny));
    UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      // A face between two tiles is stored by the upper one.
      const bool owns = has(kBeforeUpperRing << axis) || cell(0)[axis] == edge();
      if (has_face(axis) && owns) roles_ |= kStoresFace << axis;
    }
  }

  HOST_DEVICE int edge() const { return table.layout.patch; }
  HOST_DEVICE Int3 cell(int k) const { return {i_, j_, k}; }
  HOST_DEVICE const Spacing<typename Plan::Flux>& flux_spacing() const {
    if constexpr (Plan::Scheme::kMixed) {
      return header.flux_spacing;
    } else {
      return header.spacing;
    }
  }
  /// Keeps the address arithmetic of a rare branch from being hoisted into everyone's registers.
  HOST_DEVICE Int3 cell_afresh(int k) const {
    Int3 at = cell(k);
#ifdef __CUDA_ARCH__
    asm volatile("" : "+r"(at[0]), "+r"(at[1]));
#endif
    return at;
  }
  /// To the entry of the next column along x or y.
  HOST_DEVICE int step(int axis) const { return axis == 0 ? 1 : pitch_; }

  HOST_DEVICE bool is_active() const { return has(kActive); }
  HOST_DEVICE bool in_patch(int k) const { return k >= 0 && k < edge(); }
  HOST_DEVICE bool in_tile() const { return has(3 * (kPastLowerRing | kBeforeUpperRing)); }
  HOST_DEVICE bool past_lower_ring(int axis) const { return has(kPastLowerRing << axis); }
  /// Whether the cell's lower corner in x and y is a corner of a cell of the tile.
  HOST_DEVICE bool has_corner() const { return has(3 * kPastLowerRing); }
  /// Whether the cell's lower face along an axis is a face of the tile.
  HOST_DEVICE bool has_face(int axis) const {
    return axis == 2 ? in_tile() : has(3 * kPastLowerRing | kBeforeUpperRing << (1 - axis));
  }
  HOST_DEVICE bool stores_face(int axis) const {
    return axis == 2 ? in_tile() : has(kStoresFace << axis);
  }

  /// Where the column's cell in plane k is read from.
  HOST_DEVICE const Block<Real>& view(int k) const {
    return header.views.blocks[static_cast<int>(roles_ >> kRoleBits) + 9 * side_of(k, edge())];
  }
  HOST_DEVICE Block<Real> start() const {
    return table.template state_in<Shape::kDimensions>(header.start);
  }
  HOST_DEVICE Block<Real> end() const {
    return table.template state_in<Shape::kDimensions>(header.end);
  }

  template <class Plane, class Entry>
  HOST_DEVICE void put(const Plane& plane, const Entry& values) const {
    if (is_active()) plane.put(entry, values);
  }

 private:
  // Bits of `roles_`. Those that depend on an axis are shifted left by it.
  static constexpr unsigned kActive = 1, kPastLowerRing = 2, kBeforeUpperRing = 8, kStoresFace = 32;
  /// Above them is the column's direction from the patch, which saves it a register.
  static constexpr int kRoleBits = 8;

  HOST_DEVICE bool has(unsigned roles) const { return (~roles_ & roles) == 0; }

  int pitch_;
  int i_ = 0, j_ = 0;
  unsigned roles_ = 0;
};

}  // namespace dispatch
