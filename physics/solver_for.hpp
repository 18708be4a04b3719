// Makes a Solver of a set of equations. Include it from .cu files only.
#pragma once

#include "patches/halo/fill_halos.hpp"
#include "patches/halo/refine.hpp"
#include "patches/platform/launch.hpp"
#include "physics/cpu/sweeps.hpp"
#include "physics/gpu/marcher.hpp"
#include "physics/kernels/diagnostics.hpp"
#include "physics/kernels/dual_energy.hpp"
#include "physics/kernels/flag_patches.hpp"
#include "physics/kernels/floors.hpp"
#include "physics/kernels/gravity.hpp"
#include "physics/kernels/initialise.hpp"
#include "physics/kernels/loaded_surroundings.hpp"
#include "physics/kernels/redo.hpp"
#include "physics/scalars/scalars.hpp"

namespace dispatch {

template <class Equations, int Dimensions>
class SolverFor final : public Solver {
  using Scheme = MusclHancock<Equations, Dimensions>;
  using Shape = typename Scheme::Shape;
  using Real = typename Equations::Real;
  /// Diffusion is first order already, and has no sign to keep.
  static constexpr bool kRescues = Equations::kHyperbolic;

 public:
  explicit SolverFor(const SolverSetup& setup)
      : scheme_{Equations(setup.settings), Real(setup.settings.limiter == Limiter::mc ? 1 : 0.5)},
        layout_{setup.settings.precision, Dimensions,
                setup.domain.patch,       Equations::kVariables + setup.settings.stored_scalars(),
                Equations::kMagnetic,     setup.settings.stored_scalars()},
        conditions_(setup),
        surroundings_(setup.device, setup.surroundings),
        marcher_(scheme_, setup),
        user_scalars_(static_cast<int>(setup.settings.scalars.size())) {}

  Layout layout() const override { return layout_; }
  int rate_order() const override { return Equations::kHyperbolic ? 1 : 2; }

  void initialise(const Job& job) const override {
    run(job, Initialise<Scheme>{job.table, job.bunch, scheme_, conditions_.initial()});
    reconcile_energies(job, Moment::start, 0);
  }
  void fill_halos(const Job& job) const override {
    if (job.table.has_slabs) {
      run(job, FillHalos<Shape, Equations>{job.table, job.bunch});
      fill_scalar_halos(job);
      apply_inflows(job, {});
    }
    if constexpr (GasLike<Equations>) {
      const auto& gravity = surroundings_.gravity();
      if (gravity) run(job, FillAccelerations<Real, Dimensions>{job.table, job.bunch, *gravity});
    }
  }
  void advance(const Job& job) const override {
    if (job.stream.is_gpu()) {
      marcher_.advance(scheme_, job);
    } else {
      cpu_advance_(scheme_.equations, scheme_.steepness, job.table, job.bunch);
    }
    advect_scalars(job, scheme_.steepness);
    if (surroundings_.gravity()) {
      run(job, AddGravity<Real, Dimensions>{job.table, job.bunch, Equations::kEnergy});
    }
    reconcile_energies(job, Moment::end);
    if (surroundings_.gravity() || has_dual_energy()) return measure(job, Moment::end);
    apply_inflows(job, Moment::end);
  }
  void measure(const Job& job, Moment moment) const override {
    run(job, MeasureRates<Scheme>{job.table, job.bunch, scheme_, moment});
    apply_inflows(job, moment);
  }
  void mark_failures(const Job& job, int round) const override {
    if constexpr (kRescues) run(job, MarkFailures<Scheme>{job.table, job.bunch, scheme_, round});
  }
  void redo(const Job& job, int round) const override {
    if constexpr (kRescues) run(job, RedoAroundMarks<Scheme>{job.table, job.bunch, scheme_, round});
  }
  void apply_floors(const Job& job, Moment moment) const override {
    reconcile_energies(job, moment);
    if constexpr (kRescues) run(job, ApplyFloors<Scheme>{job.table, job.bunch, scheme_, moment});
  }
  void integrate(const Job& job, PatchSums* sums) const override {
    run(job, Integrate<Equations, Shape>{job.table, job.bunch, sums});
  }
  void flag(const Job& job, double horizon, Flags* flags) const override {
    run(job,
        FlagPatches<Scheme>{job.table, job.bunch, scheme_, conditions_.criteria(), horizon, flags});
  }
  void refine(const Job& job, std::byte* const* child_slots) const override {
    run(job, RefinePatches<Shape, Equations>{job.table, job.bunch, child_slots});
    refine_scalars(job, child_slots);
  }
  void extract(const Job& job, int variable, std::byte* values) const override {
    run(job,
        Extract<Scheme>{job.table, job.bunch, scheme_, variable, reinterpret_cast<Real*>(values)});
  }

  void evaluate(const Job& job, const LoadedFormula& formula, double* values) const override {
    run(job, Evaluate<Scheme>{job.table, job.bunch, scheme_, formula, values});
  }

 private:
  bool has_dual_energy() const { return layout_.scalars > user_scalars_; }
  void reconcile_energies(const Job& job, Moment moment, Real least_heat_share = Real(0.01)) const {
    if constexpr (HasEntropy<Equations>) {
      if (!has_dual_energy()) return;
      run(job, ReconcileEnergies<Scheme>{job.table, job.bunch, scheme_, moment, least_heat_share});
    }
  }
  void apply_inflows(const Job& job, std::optional<Moment> for_rates_at) const {
    if (surroundings_.inflows() == nullptr) return;
    run(job, ApplyInflows<Scheme, Equations>{job.table, job.bunch, scheme_, surroundings_.inflows(),
                                             user_scalars_, for_rates_at});
  }

  template <class Kernel>
  static void run(const Job& job, const Kernel& kernel) {
    launch(job.stream, job.bunch.count, kernel);
  }

  Scheme scheme_;
  Layout layout_;
  LoadedConditions conditions_;
  LoadedSurroundings surroundings_;
  Marcher<Scheme> marcher_;
  CpuAdvance<Equations> cpu_advance_ = chosen_cpu_advance<Equations>();
  int user_scalars_;
};

template <class Equations>
std::unique_ptr<Solver> make_solver_of(const SolverSetup& setup) {
  switch (setup.domain.dimensions) {
    case 1: return std::make_unique<SolverFor<Equations, 1>>(setup);
    case 2: return std::make_unique<SolverFor<Equations, 2>>(setup);
    default: return std::make_unique<SolverFor<Equations, 3>>(setup);
  }
}

}  // namespace dispatch
