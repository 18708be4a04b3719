// Makes a Solver of a set of equations. Include it from .cu files only.
#pragma once

#include "patches/halo/fill_halos.hpp"
#include "patches/halo/refine.hpp"
#include "physics/cpu/sweeps.hpp"
#include "physics/gpu/marcher.hpp"
#include "physics/kernels/diagnostics.hpp"
#include "physics/kernels/dual_energy.hpp"
#include "physics/kernels/flag_patches.hpp"
#include "physics/kernels/floors.hpp"
#include "physics/kernels/gravity.hpp"
#include "physics/kernels/initialise.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/kernels/loaded_surroundings.hpp"
#include "physics/redo/redo.hpp"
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
    launch<Initialise<Scheme>>(job, scheme_, conditions_.initial());
    reconcile_energies(job, Moment::start, 0);
  }
  void fill_halos(const Job& job) const override {
    if (job.table.has_slabs) {
      launch<FillHalos<Shape, Equations>>(job);
      fill_scalar_halos(job);
      if (const LoadedInflow* inflows = surroundings_.inflows()) {
        launch<FillInflows<Shape, Equations>>(job, scheme_.equations, inflows, user_scalars_);
      }
    }
    if constexpr (GasLike<Equations>) {
      const auto& gravity = surroundings_.gravity();
      if (gravity) launch<FillAccelerations<Real, Dimensions>>(job, *gravity);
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
      launch<AddGravity<Real, Dimensions>>(job, Equations::kEnergy);
    }
    reconcile_energies(job, Moment::end);
    if (surroundings_.gravity() || has_dual_energy()) return measure(job, Moment::end);
    measure_inflows(job, Moment::end);
  }
  void measure(const Job& job, Moment moment) const override {
    launch<MeasureRates<Scheme>>(job, scheme_, moment);
    measure_inflows(job, moment);
  }
  void mark_failures(const Job& job, int round) const override {
    if constexpr (kRescues) launch<MarkFailures<Scheme>>(job, scheme_, round);
  }
  void redo(const Job& job, int round) const override {
    if constexpr (kRescues) launch<RedoAroundMarks<Scheme>>(job, scheme_, round);
  }
  void apply_floors(const Job& job, Moment moment, Coverage coverage) const override {
    reconcile_energies(job, moment);
    if constexpr (kRescues) launch<ApplyFloors<Scheme>>(job, scheme_, moment, coverage);
  }
  void integrate(const Job& job, ExactSum* sums, FieldExtremes* extremes) const override {
    launch<Integrate<Equations, Shape>>(job, sums, extremes);
  }
  void flag(const Job& job, double horizon, Flags* flags) const override {
    launch<FlagPatches<Scheme>>(job, scheme_, conditions_.criteria(), horizon, flags);
  }
  void refine(const Job& job, std::byte* const* child_slots) const override {
    launch<RefinePatches<Shape, Equations>>(job, child_slots);
    refine_scalars(job, child_slots);
  }
  void extract(const Job& job, int variable, std::byte* values) const override {
    launch<Extract<Scheme>>(job, scheme_, variable, reinterpret_cast<Real*>(values));
  }

  void evaluate(const Job& job, const LoadedFormula& formula, double* values) const override {
    launch<Evaluate<Scheme>>(job, scheme_, formula, values);
  }

 private:
  bool has_dual_energy() const { return layout_.scalars > user_scalars_; }
  void reconcile_energies(const Job& job, Moment moment, Real least_heat_share = Real(0.01)) const {
    if constexpr (HasEntropy<Equations>) {
      if (!has_dual_energy()) return;
      launch<ReconcileEnergies<Scheme>>(job, scheme_, moment, least_heat_share);
    }
  }
  void measure_inflows(const Job& job, Moment moment) const {
    const LoadedInflow* inflows = surroundings_.inflows();
    if (inflows != nullptr)
      launch<MeasureInflows<Scheme, Equations>>(job, scheme_, inflows, moment);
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
