// One GPU thread's share of a substep: a column of cells, met one plane at a time. What lies along
// z stays in registers, and what lies along x and y goes through shared memory. A cell's "floor"
// is its lower face along z. march.hpp gives the order of these steps and the barriers between.
#pragma once

#include <utility>

#include "physics/gpu/planes.hpp"
#include "physics/gpu/tile.hpp"
#include "physics/numerics/flux_recorder.hpp"
#include "physics/numerics/muscl_hancock.hpp"

namespace dispatch {

/// Ends the life of values that only some threads will set anew. The compiler would otherwise hold
/// the old ones in registers through the whole march, for the threads that never look at them.
template <class T>
HOST_DEVICE void forget(T& values) {
#ifdef __CUDA_ARCH__
#pragma nv_diag_suppress used_before_set
  T unset;
  values = unset;
#else
  values = {};
#endif
}

/// What all threads of a block need to know of their patch. In shared memory it takes no registers.
template <class Shape>
struct BlockHeader {
  using Real = typename Shape::Real;

  Views<Shape> views;
  Block<Real> mass_fluxes, accelerations;
  Spacing<Real> spacing;
  Real *start, *end;
  std::byte* slot;
  unsigned register_faces;

  /// The team must synchronise before reading.
  HOST_DEVICE void fill(const PatchTable& table, int patch, int scratch_slot, const Team& team) {
    views.find(table, patch, scratch_slot, team);
    if (team.lane != team.size - 1) return;
    const PatchRecord& record = table.records[patch];
    mass_fluxes = table.mass_fluxes<Real>(scratch_slot);
    accelerations = table.accelerations<Real>(scratch_slot);
    spacing = Spacing<Real>::of(table, record);
    start = table.start<Real>(record).data;
    end = table.end<Real>(record).data;
    slot = record.slot;
    register_faces = record.register_faces;
  }
};

/// Without `Records` there must be no flux registers or mass fluxes, and without `Falls` no
/// gravity.
template <class Scheme, int PlaneEntries, bool Records, bool Falls>
class Column {
 public:
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;
  using Values = typename Shape::Values;
  static constexpr int kDimensions = Shape::kDimensions;
  static constexpr int kSides = kDimensions > 1 ? 2 : 1;
  static constexpr bool kHasEdges = Shape::kFaces > 1;
  /// Two planes in one turn of the loop save moves between registers, but hold more of them.
  static constexpr int kPlanesPerTurn = kHasEdges ? 1 : 2;

  HOST_DEVICE Column(const Scheme& scheme, const PatchTable& table, const Tile& tile, int patch,
                     int tile_number, int thread, const BlockHeader<Shape>& header, Real* shared)
      : scheme_(scheme), table_(table), header_(header), planes_(shared), pitch_(tile.pitch()) {
    take_place(tile, tile_number, thread);
    if (table.records[patch].register_faces != 0) roles_ |= recording_roles();
  }

  HOST_DEVICE Real rate() const { return rate_; }

  // Loads are issued well before their values are needed.

  HOST_DEVICE void fetch_cell(int k) { fetched_ = read(i_, j_, k); }
  HOST_DEVICE void fetch_rim(int k) {
    forget(fetched_rim_);
    if (has(kLoadsRim)) fetched_rim_ = read(rim_i_, rim_j_, k);
  }
  HOST_DEVICE void fetch_old_cell(int k) {
    forget(old_);
    if (!in_tile() || k < 0) return;
    UNROLL
    for (int n = 0; n < Shape::kVariables; ++n) {
      if (Shape::face_axis(n) == kCellCentred) old_[n] = own(header_.start).at(n, cell(k));
    }
  }
  HOST_DEVICE void fetch_old_face(int axis, int k) {
    forget(old_faces_[axis]);
    if (!has_face(axis) || k < 0) return;
    old_faces_[axis] = own(header_.start).at(Shape::face_variable(axis), cell(k), axis);
  }

  /// Makes the fetched cell the one above.
  HOST_DEVICE void take_fetched() {
    above_ = scheme_.equations.primitive(fetched_.centred());
    normal_slopes_ = normal_slopes_above_;
    UNROLL
    for (int axis = 0; axis < Shape::kFaces; ++axis) {
      normal_slopes_above_[axis] =
          product(Real(0.5), fetched_.face(axis, 1) - fetched_.face(axis, 0));
    }
  }
  HOST_DEVICE void keep_as_below() { below_ = above_; }

  /// Shows the cell above, and the rim, as the next plane.
  HOST_DEVICE void publish_plane() const {
    put(planes_.primitives(), above_);
    if (!has(kLoadsRim)) return;
    planes_.primitives().put(rim_entry_, scheme_.equations.primitive(fetched_rim_.centred()));
  }

  HOST_DEVICE void predict(int k) {
    const Values here = planes_.primitives()[entry_];
    const auto neighbour = [&](int axis, int side) {
      if (axis == 2) return side < 0 ? below_ : above_;
      return planes_.primitives()[entry_ + side * step(axis)];
    };
    const State<Real, 3>& normal_slopes = kDimensions == 3 ? normal_slopes_ : normal_slopes_above_;
    Gravity<Real, Real> gravity;
    if constexpr (Falls) gravity = gravity.in(header_.accelerations, cell(k));
    profile_ = scheme_.predict(here, neighbour, normal_slopes, gravity, header_.spacing, [&](bool) {
      if (in_tile() && in_patch(k)) count_up(&table_.tally->fallbacks, 1);
    });
    below_ = here;
    UNROLL
    for (int axis = 0; axis < kSides; ++axis) {
      put(planes_.upper_states(axis), profile_.upper(axis));
      if constexpr (kCrowded<Shape>) {
        put(planes_.lower_states(axis), profile_.lower(axis));
      } else {
        lower_states_[axis] = profile_.lower(axis);
      }
    }
    if constexpr (kHasEdges) vertical_field_ = electric_field(profile_.centre, 2);
  }

  /// Solves the floor of plane k, which completes the fluxes of the cell below.
  HOST_DEVICE void solve_floor(int k) {
    const Values above = profile_.lower(2);
    const Values below = std::exchange(ceiling_state_, profile_.upper(2));
    Values flux;
    forget(flux);
    forget(updated_);
    if (k >= 0 && (kHasEdges || in_tile())) {
      flux = scheme_.flux(2, below, above, header_.spacing);
      if (in_tile() && records_floor(k)) recorder().flux(2, cell_afresh(k), flux);
      if (keeps_mass_fluxes() && in_tile()) header_.mass_fluxes.at(2, cell_afresh(k), 2) = flux[0];
#if LATE_OLD == 2
      fetch_old_cell(k - 1);
#endif
      if (k > 0) update_cell(k - 1, flux - floor_flux_);
    }
    floor_flux_ = flux;
    if constexpr (kHasEdges) publish_floor_fields(flux, weight(2, flux, below, above));
  }

  /// Solves the lower face along x or y. With edges, the flux of each field component is replaced
  /// by what edges need: Ez on the face, its upwind weight, and Ez in the cell.
  HOST_DEVICE void solve_side(int axis, int k) {
    Values flux;
    forget(flux);
    forget(side_fields_[axis]);
    if (kHasEdges ? past_lower_ring(axis) : has_face(axis)) {
      const Values below = planes_.upper_states(axis)[entry_ - step(axis)];
      const Values above =
          kCrowded<Shape> ? planes_.lower_states(axis)[entry_] : lower_states_[axis];
      flux = scheme_.flux(axis, below, above, header_.spacing);
      if (records_side(axis) && has_face(axis) && in_patch(k))
        recorder().flux(axis, cell_afresh(k), flux);
      if (keeps_mass_fluxes() && stores_face(axis) && in_patch(k)) {
        header_.mass_fluxes.at(axis, cell_afresh(k), axis) = flux[0];
      }
      if constexpr (kHasEdges) {
        const Real upwind = weight(axis, flux, below, above);
        side_fields_[axis] = {electric_field_of_flux(flux, axis, 1 - axis), upwind};
        flux[kFaceField] = electric_field_of_flux(flux, axis, 2);
        flux[kFaceWeight] = upwind;
      }
    }
    if constexpr (kHasEdges) {
      // In 2D the last place holds the flux of Bz, so the cell's field goes with the edges.
      if (kDimensions == 3) flux[kCellField] = vertical_field_;
      if (kDimensions == 2) put(planes_.floor_edges(), State<Real, 4>{vertical_field_});
    }
    put(planes_.fluxes(axis), flux);
  }

  /// `vertical_outflow` is the flux through the ceiling less that through the floor.
  HOST_DEVICE void update_cell(int k, const Values& vertical_outflow) {
    if (!in_tile()) return;
    const auto outflow = [&](int axis) {
      if (axis == 2) return vertical_outflow;
      return planes_.fluxes(axis)[entry_ + step(axis)] - planes_.fluxes(axis)[entry_];
    };
    updated_ = Scheme::update(old_, outflow, header_.spacing);
    UNROLL
    for (int n = 0; n < Shape::kVariables; ++n) {
      if (Shape::face_axis(n) == kCellCentred) own(header_.end).at(n, cell(k)) = updated_[n];
    }
    if constexpr (Shape::kFaces == 1) keep_normal_field();
    if constexpr (!kHasEdges) rate_ = max(rate_, scheme_.rate(updated_, header_.spacing));
  }

  HOST_DEVICE void solve_vertical_edge(int k) const {
    if (!has(3 * kPastLowerRing)) return;
    const auto face = [&](int axis, int entry) {
      const Values flux = planes_.fluxes(axis)[entry];
      return FaceField<Real>{flux[kFaceField], flux[kFaceWeight]};
    };
    const auto centre = [&](int axis, int entry) {
      return kDimensions == 3 ? planes_.fluxes(axis)[entry][kCellField]
                              : planes_.floor_edges()[entry][0];
    };
    const int c = entry_;
    const Real field = edge_field<Real>(
        {{face(0, c - pitch_), face(0, c)},
         {face(1, c - 1), face(1, c)},
         {{{centre(0, c - pitch_ - 1), centre(0, c - pitch_)}, {centre(1, c - 1), centre(0, c)}}}});
    planes_.vertical_edges().put(entry_, {field});
    if (records_side(0) || records_side(1)) recorder().edge(2, cell_afresh(k), field);
  }

  /// The edge of the floor of plane k that runs along x or y.
  HOST_DEVICE Real solve_floor_edge(int along, int k) const {
    const int axis = 1 - along;
    if (!has_face(axis)) return 0;
    const State<Real, 4> lower = planes_.floor_fields(along)[entry_ - step(axis)];
    const State<Real, 4> upper = planes_.floor_fields(along)[entry_];
    const std::array<FaceField<Real>, 2> floors{{{lower[0], lower[1]}, {upper[0], upper[1]}}};
    const std::array<FaceField<Real>, 2> sides{side_fields_below_[axis], side_fields_[axis]};
    // The formula is symmetric in the two axes across the edge.
    const Real field =
        edge_field<Real>({sides, floors, {{{lower[2], upper[2]}, {lower[3], upper[3]}}}});
    if (records_side(axis) || records_floor(k)) recorder().edge(along, cell_afresh(k), field);
    return field;
  }

  /// Completes the faces along x and y of plane k - 1 with the floor edges of plane k.
  HOST_DEVICE void update_side_faces(int k) {
    State<Real, 4> edges{};
    State<Real, 4> edges_below{};
    if constexpr (kDimensions == 3) {
      if (k >= 0) edges = {solve_floor_edge(0, k), solve_floor_edge(1, k)};
      if (k > 0 && has(kActive)) edges_below = planes_.floor_edges()[entry_];
      side_fields_below_ = side_fields_;
    }
    const auto difference = [&](int along, int across) {
      if (along != 2) return edges[along] - edges_below[along];
      return planes_.vertical_edges()[entry_ + step(across)][0] -
             planes_.vertical_edges()[entry_][0];
    };
    UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      if (k > 0 && has_face(axis)) edges[2 + axis] = update_face(axis, k - 1, difference);
    }
    put(planes_.floor_edges(), edges);
  }

  /// Completes the floor of plane k, and with it the cell below, whose rate is now known.
  HOST_DEVICE void update_floor(int k) {
    if (!in_tile()) return;
    const State<Real, 4> own_edges = planes_.floor_edges()[entry_];
    const std::array next{planes_.floor_edges()[entry_ + 1],
                          planes_.floor_edges()[entry_ + pitch_]};
    Values u = updated_;
    if constexpr (kDimensions == 3) {
      const Real field = update_face(
          2, k, [&](int along, int across) { return next[across][along] - own_edges[along]; });
      u[Shape::face_variable(2)] = Real(0.5) * (floor_field_ + field);
      floor_field_ = field;
    }
    UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      u[Shape::face_variable(axis)] = Real(0.5) * (own_edges[2 + axis] + next[axis][2 + axis]);
    }
    if (k > 0) rate_ = max(rate_, scheme_.rate(u, header_.spacing));
  }

 private:
  static constexpr int kFaceField = Shape::kVariables - 3;
  static constexpr int kFaceWeight = Shape::kVariables - 2;
  static constexpr int kCellField = Shape::kVariables - 1;

  // Bits of `roles_`. Those that depend on an axis are shifted left by it.
  static constexpr unsigned kActive = 1, kLoadsRim = 2, kPastLowerRing = 4, kBeforeUpperRing = 16,
                            kRecordsSide = 64, kRecordsFloors = 256;

  HOST_DEVICE void take_place(const Tile& tile, int tile_number, int thread) {
    const int tiles_along_x = small_quotient(table_.layout.patch, tile.nx);
    const int tile_row = small_quotient(tile_number, tiles_along_x);
    const int first_i = (tile_number - tile_row * tiles_along_x) * tile.nx;
    const int first_j = tile_row * tile.ny;
    const bool active = thread < tile.columns();
    // Spare threads follow a column of the lower ring, but write nothing.
    const Tile::Place place = active ? tile.column(thread) : Tile::Place{-1, 0};
    i_ = first_i + place.i;
    j_ = first_j + place.j;
    entry_ = tile.plane_index(place);
    // The last threads, which have the least to do, also load the rim.
    const int rim_number = tile.threads() - 1 - thread;
    const bool loads_rim = rim_number < tile.rim_size();
    const Tile::Place rim = tile.rim(loads_rim ? rim_number : 0);
    rim_i_ = first_i + rim.i;
    rim_j_ = first_j + rim.j;
    rim_entry_ = tile.plane_index(rim);
    roles_ = kLoadsRim * loads_rim;
    if (!active) return;
    roles_ |= kActive | kPastLowerRing * ((place.i >= 0) + 2 * (place.j >= 0)) |
              kBeforeUpperRing * ((place.i < tile.nx) + 2 * (place.j < tile.ny));
  }

  HOST_DEVICE unsigned recording_roles() const {
    const auto on_surface = [&](int index) { return index == 0 || index == table_.layout.patch; };
    return kRecordsFloors | kRecordsSide * (on_surface(i_) + 2 * on_surface(j_));
  }

  HOST_DEVICE bool has(unsigned roles) const { return (~roles_ & roles) == 0; }
  HOST_DEVICE bool past_lower_ring(int axis) const { return has(kPastLowerRing << axis); }
  HOST_DEVICE bool within(int axis) const {
    return has((kPastLowerRing | kBeforeUpperRing) << axis);
  }
  HOST_DEVICE bool in_tile() const { return has(3 * (kPastLowerRing | kBeforeUpperRing)); }
  HOST_DEVICE bool records_side(int axis) const { return Records && has(kRecordsSide << axis); }
  HOST_DEVICE bool records_floor(int k) const {
    return Records && (k == 0 || k == table_.layout.patch) && has(kRecordsFloors);
  }
  /// Whether the cell's lower face along an axis is a face of the tile.
  HOST_DEVICE bool has_face(int axis) const {
    return axis == 2 ? in_tile() : has(3 * kPastLowerRing | kBeforeUpperRing << (1 - axis));
  }
  /// A face between two tiles is stored by the upper one.
  HOST_DEVICE bool stores_face(int axis) const {
    return has_face(axis) && (axis == 2 || within(axis) || cell(0)[axis] == table_.layout.patch);
  }
  HOST_DEVICE bool keeps_mass_fluxes() const { return Records && table_.first_mass_flux != 0; }
  HOST_DEVICE bool in_patch(int k) const { return k >= 0 && k < table_.layout.patch; }
  HOST_DEVICE int step(int axis) const { return axis == 0 ? 1 : pitch_; }
  HOST_DEVICE Int3 cell(int k) const { return {i_, j_, k}; }
  /// For a branch that few threads take: keeps its address arithmetic out of everyone's registers.
  HOST_DEVICE Int3 cell_afresh(int k) const {
    Int3 at = cell(k);
#ifdef __CUDA_ARCH__
    asm volatile("" : "+r"(at[0]), "+r"(at[1]));
#endif
    return at;
  }

  template <class Plane, class Entry>
  HOST_DEVICE void put(const Plane& plane, const Entry& values) const {
    if (has(kActive)) plane.put(entry_, values);
  }
  HOST_DEVICE Cell<Shape> read(int i, int j, int k) const {
    return header_.views.read({i, j, k}, table_.layout.patch);
  }
  HOST_DEVICE Block<Real> own(Real* state) const {
    const int edge = table_.layout.patch;
    return {state, edge, kDimensions > 1 ? edge : 1, {}, table_.state_stride};
  }
  HOST_DEVICE FluxRecorder<Shape> recorder() const {
    return {table_, header_.slot, header_.register_faces};
  }

  HOST_DEVICE Real weight(int axis, const Values& flux, const Values& below,
                          const Values& above) const {
    return upwind_weight(flux[0], below[0], above[0], header_.spacing.dt_over_dx[axis]);
  }

  HOST_DEVICE void publish_floor_fields(const Values& flux, Real upwind) const {
    UNROLL
    for (int along = 0; along < 2; ++along) {
      if (!has(kActive)) return;
      const Real field_below = planes_.floor_fields(along)[entry_][3];
      put(planes_.floor_fields(along),
          State<Real, 4>{electric_field_of_flux(flux, 2, along), upwind, field_below,
                         electric_field(profile_.centre, along)});
    }
  }

  template <class Difference>
  HOST_DEVICE Real update_face(int axis, int k, const Difference& difference) const {
    const Real field =
        advance_face<kDimensions>(old_faces_[axis], axis, difference, header_.spacing.dt_over_dx);
    if (stores_face(axis)) own(header_.end).at(Shape::face_variable(axis), cell(k), axis) = field;
    return field;
  }

  /// In 1D, Bx never changes.
  HOST_DEVICE void keep_normal_field() {
    const int n = Shape::face_variable(0);
    const Cell<Shape> old = Cell<Shape>::read(own(header_.start), cell(0));
    own(header_.end).at(n, cell(0), 0) = old.face(0, 0);
    if (i_ + 1 == table_.layout.patch)
      own(header_.end).at(n, moved(cell(0), 0, 1), 0) = old.face(0, 1);
    updated_[n] = old.centred()[n];
  }

  Scheme scheme_;
  const PatchTable& table_;
  const BlockHeader<Shape>& header_;
  Planes<Shape, PlaneEntries> planes_;
  int pitch_;
  int i_ = 0, j_ = 0, entry_ = 0, rim_i_ = 0, rim_j_ = 0, rim_entry_ = 0;
  unsigned roles_ = 0;

  Cell<Shape> fetched_{}, fetched_rim_{};
  Values below_{}, above_{};  ///< Primitive.
  State<Real, 3> normal_slopes_{}, normal_slopes_above_{};
  typename Scheme::template CellProfile<Real> profile_{};
  std::array<Values, kSides> lower_states_{};
  Values ceiling_state_{}, floor_flux_{};  ///< Of the cell below.
  Values old_{}, updated_{};
  Real rate_ = 0;

  std::array<Real, 3> old_faces_{};
  Real vertical_field_ = 0;  ///< Ez in the cell.
  /// On the lower faces along x and y: Ey and Ex.
  std::array<FaceField<Real>, 2> side_fields_{}, side_fields_below_{};
  Real floor_field_ = 0;
};

}  // namespace dispatch
