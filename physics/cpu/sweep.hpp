// One substep of one patch on the CPU: plane after plane.
#pragma once

#include "physics/cpu/induction.hpp"
#include "physics/cpu/plane_loops.hpp"
#include "physics/cpu/sweeps.hpp"
#include "physics/dual_energy/face_gas.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/kernels/measure_rates.hpp"
#include "physics/schemes.hpp"

namespace dispatch {

template <class Scheme>
class Sweep {
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;
  using Flux = typename Scheme::Flux;
  using Work = Workspace<typename Scheme::Predictor::Shape>;
  static constexpr int kDimensions = Shape::kDimensions, kReach = Scheme::kReach;
  static constexpr bool kHasEdges = Shape::kFaces > 1;
  static constexpr int kWidth = kPackWidth<Real>;
  using V = PackOf<Real, kWidth>;

 public:
  Sweep(const Scheme& scheme, const CoupledFields& coupled, const PatchTable& table, int patch,
        int scratch_slot)
      : scheme_(scheme),
        table_(table),
        patch_(patch),
        grid_(table.layout.patch, 1 + kReach),
        work_(Work::of_this_thread()),
        spacing_(Spacing<Real>::of(table, table.records[patch])),
        flux_spacing_(Spacing<Flux>::of(table, table.records[patch])),
        recorder_{table, table.records[patch].slot, table.records[patch].register_faces},
        start_(table.start<Real>(table.records[patch])),
        end_(table.end<Real>(table.records[patch])),
        mass_fluxes_(table.on_faces<Real, kDimensions>(scratch_slot, coupled.mass_flux)),
        face_gas_(table, scratch_slot, coupled),
        accelerations_(table.in_cells<Real>(scratch_slot, coupled.acceleration)) {
    views_.find(table, patch, scratch_slot, Team{});
  }

  void run() {
    if constexpr (kDimensions == 3) {
      for (int k = -1 - 2 * kReach; k < -1; ++k) gather(k + kReach, k + 1);
      for (int k = -1; k <= grid_.edge(); ++k) {
        gather(k + kReach, k + 1);
        predict(k);
        solve_plane(k);
        if constexpr (kHasEdges) {
          if (k >= 0) update_field<2>(k);
        }
        if (k > 0) update_plane(k - 1);
      }
    } else {
      gather(0, 0);
      predict(0);
      solve_plane(0);
      update_plane(0);
    }
    table_.rates[patch_] = rate_;
  }

 private:
  bool has_gravity() const { return accelerations_.data != nullptr; }
  /// EMFs need the side faces of the planes just outside the patch too.
  bool needs_sides(int k) const { return kHasEdges || grid_.in_patch(k); }

  void gather(int gas_plane, int gravity_plane) {
    gather_plane<1 + kReach>(scheme_.equations(), views_, work_, grid_, gas_plane);
    if (has_gravity() && gravity_plane >= -kHalo)
      gather_accelerations(accelerations_, work_, grid_, gravity_plane);
  }

  void predict(int k) {
    const int flattened = predict_plane(scheme_.predictor, work_, grid_, flux_spacing_, k,
                                        needs_sides(k), has_gravity());
    if (flattened > 0) count_up(&table_.tally->fallbacks, flattened);
  }

  void solve_plane(int k) {
    if (needs_sides(k)) {
      solve_along<0>(k);
      if constexpr (kDimensions > 1) solve_along<1>(k);
    }
    if constexpr (kDimensions == 3) {
      if (k < 0) return;
      solve_along<2>(k);
      if constexpr (kHasEdges) {
        solve_edges_along<0>(k);
        solve_edges_along<1>(k);
      }
    }
    if constexpr (kHasEdges) {
      if (grid_.in_patch(k)) solve_edges_along<2>(k);
    }
  }

  template <int Axis>
  void solve_along(int k) {
    const auto prefetch = [](const void* sweep, int j, int plane) {
      static_cast<const Sweep*>(sweep)->prefetch<Axis>(j, plane);
    };
    solve_faces<Axis>(scheme_.predictor.equations, work_, grid_, flux_spacing_, k,
                      {prefetch, this});
    if (Axis == 2 || grid_.in_patch(k)) record_faces(Axis, k);
  }

  template <int Along>
  void solve_edges_along(int k) {
    solve_edges<Along>(work_, grid_, k);
    if (recorder_.faces == 0) return;
    for_each_cell(edges_of(grid_.plane(k), Along), Team{}, [&](const Int3& at) {
      recorder_.edge(Along, at, work_.edges[Along][k].template get_as<Real>(grid_.entry(at), 0));
    });
  }

  /// The rows of faces share out what the next plane will read and write.
  template <int Axis>
  HOST_DEVICE void prefetch(int j, int k) const {
    constexpr int kWide = 1 + kReach;
    const int edge = grid_.edge();
    const auto next = [&](int row) {
      if (kDimensions == 3 && k < edge) prefetch_with_halo(views_, edge, row, k + kWide);
    };
    if constexpr (Axis < 2) {
      if ((j & 1) == Axis) next(j);
    } else {
      if (!grid_.in_patch(j)) return;
      if (j < 2 * kWide) next(j - kWide + (j < kWide ? 0 : edge));
      if (grid_.in_patch(k)) prefetch_row<Shape>(end_, {0, j, k}, edge);
    }
  }

  /// Keeps what other kernels need of the lower faces of plane k.
  void record_faces(int axis, int k) {
    const auto& fluxes = work_.fluxes[axis][k];
    const auto grid = grid_;
    const Box faces{grid.plane(k).first, moved(grid.plane(k).size, axis, axis < 2 ? 1 : 0)};
    if (const auto kept = mass_fluxes_; kept.data != nullptr) {
      for_packs<kWidth>(faces, [&](const Int3& at) {
        store_to(&kept.at(axis, at), fluxes.template get_as<V>(grid.entry(at), 0));
      });
    }
    if (recorder_.faces != 0) {
      for_surface_in_plane(table_.layout, axis, k, [&](const Int3& at) {
        recorder_.flux(axis, at, fluxes.template get_as<Real>(grid.entry(at)));
      });
    }
    if constexpr (Adiabatic<typename Scheme::Equations>) {
      if (!face_gas_.is_wanted()) return;
      const auto &below = work_.below_faces(axis, k), &above = work_.lower_states[axis];
      for_packs<kWidth>(faces, [&](const Int3& at) {
        const int c = grid.entry(at);
        face_gas_.keep(axis, at, below.template get_as<V>(c - grid.step(axis)),
                       above.template get_as<V>(c));
      });
    }
  }

  void update_plane(int k) {
    if constexpr (Shape::kFaces > 0) update_field<0>(k);
    if constexpr (Shape::kFaces > 1) update_field<1>(k);
    rate_ = max(rate_, update_cells(scheme_.equations(), work_, grid_, spacing_, k, start_, end_));
  }

  template <int Axis>
  void update_field(int k) {
    update_faces<Axis>(work_, grid_, k, start_, end_, spacing_.dt_over_dx);
  }

  const Scheme& scheme_;
  const PatchTable& table_;
  int patch_;
  typename Work::Grid grid_;
  Work& work_;
  Views<Shape> views_;
  Spacing<Real> spacing_;
  Spacing<Flux> flux_spacing_;
  FluxRecorder<Shape> recorder_;
  Block<Real> start_, end_;
  OnFaces<Real, kDimensions> mass_fluxes_;
  FaceGas<Real, kDimensions> face_gas_;
  Block<Real> accelerations_;
  Real rate_ = 0;
};

template <class Equations, InstructionSet Set>
Sweeper CpuSweeps<Equations, Set>::sweeper(const SolverSettings& settings,
                                           const CoupledFields& coupled, int dimensions) {
  const auto make = [&]<class Scheme>(const Scheme& scheme) -> Sweeper {
    return [scheme, coupled](const PatchTable& table, const Bunch& bunch) {
      const FlushSubnormals flushing;
      for (int item = 0; item < bunch.count; ++item) {
        Sweep<Scheme>(scheme, coupled, table, bunch.patches[item], bunch.first_scratch + item)
            .run();
      }
    };
  };
  return with_scheme<Equations>(settings, dimensions, make);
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
