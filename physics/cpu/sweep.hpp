// One substep of one patch on the CPU: plane after plane, a SIMD pack of cells at a time. Each
// loop copies the members that it uses, which its stores could otherwise be thought to change.
#pragma once

#include "physics/cpu/gatherer.hpp"
#include "physics/cpu/induction.hpp"
#include "physics/cpu/sweeps.hpp"
#include "physics/dual_energy/face_gas.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/kernels/measure_rates.hpp"

namespace dispatch {

template <class Scheme>
class Sweep {
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;
  static constexpr int kDimensions = Shape::kDimensions;
  static constexpr bool kHasEdges = Shape::kFaces > 1;
  static constexpr int kWidth = kPackWidth<Real>;
  using V = PackOf<Real, kWidth>;
  using Values = State<V, Shape::kVariables>;
  using Grid = PlaneGrid<Real, kDimensions>;

 public:
  Sweep(const Scheme& scheme, const CoupledFields& coupled, const PatchTable& table, int patch,
        int scratch_slot)
      : scheme_(scheme),
        table_(table),
        patch_(patch),
        grid_(table.layout.patch),
        work_(Workspace<Shape>::of_this_thread()),
        gatherer_(table, patch, scratch_slot, work_),
        spacing_(Spacing<Real>::of(table, table.records[patch])),
        recorder_{table, table.records[patch].slot, table.records[patch].register_faces},
        start_(table.start<Real>(table.records[patch])),
        end_(table.end<Real>(table.records[patch])),
        mass_fluxes_(table.on_faces<Real, kDimensions>(scratch_slot, coupled.mass_flux)),
        face_gas_(table, scratch_slot, coupled),
        accelerations_(table.in_cells<Real>(scratch_slot, coupled.acceleration)) {}

  void run() {
    if constexpr (kDimensions == 3) {
      gather(-2);
      gather(-1);
      for (int k = -1; k <= grid_.edge(); ++k) {
        gather(k + 1);
        predict(k);
        solve_plane(k);
        if constexpr (kHasEdges) {
          if (k >= 0) update_field<2>(k);
        }
        if (k > 0) update_plane(k - 1);
      }
    } else {
      gather(0);
      predict(0);
      solve_plane(0);
      update_plane(0);
    }
    table_.rates[patch_] = rate_;
  }

 private:
  void gather(int k) { gatherer_.gather(k, scheme_.equations); }
  /// EMFs need the side faces of the planes just outside the patch too.
  bool needs_sides(int k) const { return kHasEdges || grid_.in_patch(k); }

  void solve_plane(int k) {
    if (needs_sides(k)) {
      solve_faces<0>(k);
      if constexpr (kDimensions > 1) solve_faces<1>(k);
    }
    if constexpr (kDimensions == 3) {
      if (k < 0) return;
      solve_faces<2>(k);
      if constexpr (kHasEdges) {
        solve_edges<0>(work_, grid_, k, recorder_);
        solve_edges<1>(work_, grid_, k, recorder_);
      }
    }
    if constexpr (kHasEdges) {
      if (grid_.in_patch(k)) solve_edges<2>(work_, grid_, k, recorder_);
    }
  }

  void update_plane(int k) {
    if constexpr (Shape::kFaces > 0) update_field<0>(k);
    if constexpr (Shape::kFaces > 1) update_field<1>(k);
    update_cells(k);
  }
  template <int Axis>
  void update_field(int k) {
    update_faces<Axis>(work_, grid_, k, start_, end_, spacing_.dt_over_dx);
  }

  SWEEP_LOOP void predict(int k) {
    const Scheme scheme = scheme_;
    const Spacing<Real> spacing = spacing_;
    const Grid grid = grid_;
    Workspace<Shape>& work = work_;
    const std::array primitives{&work.primitives[k - 1], &work.primitives[k],
                                &work.primitives[k + 1]};
    const std::array normal_slopes{&work.normal_slopes[k - 1], &work.normal_slopes[k],
                                   &work.normal_slopes[k + 1]};
    auto& ceiling_states = work.ceiling_states[k];
    const bool sides = needs_sides(k);
    // Accelerations are laid out as the workspace is.
    const auto at_origin = Accelerations<V, Real>::in(accelerations_, {0, 0, k});
    grid.for_entries(grid.plane(k, sides, sides), [&](int c) {
      Accelerations<V, Real> gravity = at_origin;
      if (gravity.acts()) gravity.at_cell += c - grid.entry({});
      const auto neighbour = [&](int axis, int side) {
        return primitives[axis == 2 ? 1 + side : 1]->template get<V>(c + side * grid.step(axis));
      };
      const auto normal_slope = [&](int axis, int side, int n) {
        return normal_slopes[axis == 2 ? 1 + side : 1]->template get<V>(c + side * grid.step(axis),
                                                                        n);
      };
      const auto profile =
          scheme.predict(primitives[1]->template get<V>(c), neighbour, normal_slope, gravity,
                         spacing, [&](const MaskOf<V>& cells) { count_fallbacks(cells, c, k); });
      UNROLL
      for (int axis = 0; axis < kDimensions; ++axis) {
        if (axis < 2 && !sides) continue;
        work.lower_states[axis].put(c, profile.lower(axis));
        (axis < 2 ? work.upper_states[axis] : ceiling_states).put(c, profile.upper(axis));
      }
      if constexpr (kHasEdges) work.electric_fields[k].put(c, profile.electric_field);
    });
  }

  void count_fallbacks(const MaskOf<V>& flattened, int first_entry, int k) const {
    for (int lane = 0; lane < kWidth; ++lane) {
      const bool own = grid_.in_patch(k) && grid_.is_own(first_entry + lane);
      if (own && lane_of(flattened, lane)) count_up(&table_.tally->fallbacks, 1);
    }
  }

  template <int Axis>
  SWEEP_LOOP void solve_faces(int k) {
    const Scheme scheme = scheme_;
    const Spacing<Real> spacing = spacing_;
    const Grid grid = grid_;
    const auto& below = Axis < 2 ? work_.upper_states[Axis] : work_.ceiling_states[k - 1];
    const auto& above = work_.lower_states[Axis];
    auto& fluxes = work_.fluxes[Axis][k];
    auto& half_courants = work_.half_courants[Axis][k];
    // EMFs need the faces of the ring around the patch too.
    Box faces = grid.plane(k, kHasEdges && Axis != 0, kHasEdges && Axis != 1);
    if constexpr (Axis < 2) faces = faces.faces(Axis);
    const auto solve = [&](int c) {
      const Values left = below.template get<V>(c - grid.step(Axis));
      const Values right = above.template get<V>(c);
      const Values flux = scheme.flux(Axis, left, right, spacing);
      fluxes.put(c, flux);
      if constexpr (kHasEdges) {
        half_courants.put(
            c, State<V, 1>{half_courant(flux[0], left[0], right[0], V(spacing.dt_over_dx[Axis]))});
      }
    };
    grid.for_entries(faces, solve, [&](int j) { prefetch<Axis>(j, k); });
    if (Axis < 2 && !grid.in_patch(k)) return;
    record_fluxes<Axis>(k);
    if constexpr (Adiabatic<decltype(Scheme::equations)>) {
      if (!face_gas_.is_wanted()) return;
      for_packs<kWidth>(grid.plane(k).faces(Axis), [&](const Int3& at) {
        const int c = grid.entry(at);
        face_gas_.keep(Axis, at, below.template get<V>(c - grid.step(Axis)),
                       above.template get<V>(c));
      });
    }
  }

  /// The loops over faces wait for divisions, not for memory, so their rows share out what the next
  /// plane will read and write.
  template <int Axis>
  HOST_DEVICE void prefetch(int j, int k) const {
    if constexpr (Axis < 2) {
      if ((j & 1) == Axis) gatherer_.prefetch(j, k + 2);
    } else {
      if (!grid_.in_patch(j)) return;
      if (j < 2 * kHalo) gatherer_.prefetch(j - kHalo + (j < kHalo ? 0 : grid_.edge()), k + 2);
      if (grid_.in_patch(k)) prefetch_row<Shape>(end_, {0, j, k}, grid_.edge());
    }
  }

  template <int Axis>
  HOST_DEVICE void record_fluxes(int k) {
    const auto& fluxes = work_.fluxes[Axis][k];
    if (mass_fluxes_.data != nullptr) {
      for_packs<kWidth>(grid_.plane(k).faces(Axis), [&](const Int3& at) {
        store_to(&mass_fluxes_.at(Axis, at), fluxes.template get<V>(grid_.entry(at), 0));
      });
    }
    if (recorder_.faces == 0) return;
    for_surface_in_plane(table_.layout, Axis, k, [&](const Int3& at) {
      recorder_.flux(Axis, at, fluxes.template get<Real>(grid_.entry(at)));
    });
  }

  /// The faces of the plane must be up to date, since the new rate depends on them.
  SWEEP_LOOP void update_cells(int k) {
    const Scheme scheme = scheme_;
    const Spacing<Real> spacing = spacing_;
    const Grid grid = grid_;
    const Block<Real> start = start_, end = end_;
    auto& all_fluxes = work_.fluxes;
    V rates = V(0);
    for_packs<kWidth>(grid.plane(k), [&](const Int3& at) {
      const auto outflow = [&](int axis) {
        auto& fluxes = all_fluxes[axis];
        return fluxes[axis == 2 ? k + 1 : k].template get<V>(grid.entry(at) + grid.step(axis)) -
               fluxes[k].template get<V>(grid.entry(at));
      };
      Values u = Scheme::update(Values::from([&](int n) { return load_as<V>(&start.at(n, at)); }),
                                outflow, spacing);
      UNROLL
      for (int n = 0; n < Shape::kVariables; ++n) {
        const int axis = Shape::face_axis(n);
        if (axis == kCellCentred) {
          store_to(&end.at(n, at), u[n]);
        } else {
          u[n] = between_faces(load_as<V>(&end.at(n, at, axis)),
                               load_as<V>(&end.at(n, moved(at, axis, 1), axis)));
        }
      }
      rates = max(rates, scheme.rate(u, spacing));
    });
    rate_ = max(rate_, largest_lane(rates));
  }

  const Scheme& scheme_;
  const PatchTable& table_;
  int patch_;
  Grid grid_;
  Workspace<Shape>& work_;
  Gatherer<Shape> gatherer_;
  Spacing<Real> spacing_;
  FluxRecorder<Shape> recorder_;
  Block<Real> start_, end_;
  OnFaces<Real, kDimensions> mass_fluxes_;
  FaceGas<Real, kDimensions> face_gas_;
  Block<Real> accelerations_;
  Real rate_ = 0;
};

template <class Equations, InstructionSet Set>
void CpuSweeps<Equations, Set>::advance(const Equations& equations,
                                        typename Equations::Real steepness,
                                        const CoupledFields& coupled, const PatchTable& table,
                                        const Bunch& bunch) {
  const FlushSubnormals flushing;
  const auto sweep_all = [&]<class Scheme>(const Scheme& scheme) {
    for (int item = 0; item < bunch.count; ++item) {
      Sweep<Scheme>(scheme, coupled, table, bunch.patches[item], bunch.first_scratch + item).run();
    }
  };
  switch (table.layout.dimensions) {
    case 1: return sweep_all(MusclHancock<Equations, 1>{equations, steepness});
    case 2: return sweep_all(MusclHancock<Equations, 2>{equations, steepness});
    default: return sweep_all(MusclHancock<Equations, 3>{equations, steepness});
  }
}

template <class Equations, InstructionSet Set>
void CpuSweeps<Equations, Set>::measure(const Equations& equations, const Job& job, Moment moment) {
  using V = RowPack<typename Equations::Real>;
  switch (job.table.layout.dimensions) {
    case 1: return launch<MeasureRates<Equations, 1, V>>(job, equations, moment);
    case 2: return launch<MeasureRates<Equations, 2, V>>(job, equations, moment);
    default: return launch<MeasureRates<Equations, 3, V>>(job, equations, moment);
  }
}

}  // namespace dispatch
