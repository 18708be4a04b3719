// Makes a Solver of a set of equations. Include it from .cu files only.
#pragma once

#include "patches/halo/fill_halos.hpp"
#include "patches/halo/refine.hpp"
#include "physics/cpu/sweeps.hpp"
#include "physics/dual_energy/dual_energy.hpp"
#include "physics/gpu/marcher.hpp"
#include "physics/gravity/gravity.hpp"
#include "physics/kernels/diagnostics.hpp"
#include "physics/kernels/flag_patches.hpp"
#include "physics/kernels/floors.hpp"
#include "physics/kernels/initialise.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/kernels/loaded_inflows.hpp"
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
        layout_(layout_of(setup)),
        conditions_(setup),
        inflows_(setup.device, setup.surroundings),
        marcher_(scheme_, setup),
        gamma_(setup.settings.dual_energy ? setup.settings.parameters.at("gamma") : 0) {
    if (setup.surroundings.gravity) gravity_.emplace(setup, Adiabatic<Equations>);
  }

  Layout layout() const override { return layout_; }
  int rate_order() const override { return Equations::kHyperbolic ? 1 : 2; }
  const Gravity* gravity() const override { return gravity_ ? &*gravity_ : nullptr; }

  void initialise(const Job& job) const override {
    launch<Initialise<Scheme>>(job, scheme_, conditions_.initial());
  }
  void fill_halos(const Job& job) const override {
    if (!job.table.has_slabs) return;
    launch<FillHalos<Shape, Equations>>(job);
    fill_scalar_halos(job);
    if (has_dual_energy()) match_halo_energies(job);
    if (inflows_.sides() == nullptr) return;
    launch<FillInflows<Shape, Equations>>(job, scheme_.equations, inflows_.sides());
  }
  void advance(const Job& job) const override {
    prepare_substep(job);
    if (job.stream.is_gpu()) {
      marcher_.advance(scheme_, job);
    } else {
      cpu_advance_(scheme_.equations, scheme_.steepness, job.table, job.bunch);
    }
    advect_scalars(job, scheme_.steepness);
    if (gravity_) gravity_->kick(job);
    if (has_dual_energy()) {
      advance_internal_energy(job, gamma_);
      reconcile_energies(job, Change::substep);
    }
    if (gravity_ || has_dual_energy()) return measure(job, Moment::end);
    measure_inflows(job, Moment::end);
  }
  void measure(const Job& job, Moment moment) const override {
    launch<MeasureRates<Scheme>>(job, scheme_, moment);
    measure_inflows(job, moment);
  }
  void measure_inflows(const Job& job, Moment moment) const override {
    if (inflows_.sides() == nullptr) return;
    launch<MeasureInflows<Scheme, Equations>>(job, scheme_, inflows_.sides(), moment);
  }
  void mark_failures(const Job& job, int round) const override {
    if constexpr (kRescues) launch<MarkFailures<Scheme>>(job, scheme_, round);
  }
  void redo(const Job& job, int round) const override {
    prepare_substep(job);
    if constexpr (kRescues) launch<RedoAroundMarks<Scheme>>(job, scheme_, round);
    if (has_dual_energy()) reconcile_energies(job, Change::redo);
  }
  void apply_floors(const Job& job, Moment moment, Coverage coverage) const override {
    if (has_dual_energy() && moment == Moment::start) reconcile_energies(job, Change::correction);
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
  static Layout layout_of(const SolverSetup& setup) {
    const SolverSettings& settings = setup.settings;
    return {.precision = settings.precision,
            .dimensions = Dimensions,
            .patch = setup.domain.patch,
            .variables = Equations::kVariables + settings.stored_scalars(),
            .staggered = Equations::kMagnetic,
            .scalars = settings.stored_scalars(),
            .auxiliaries = settings.dual_energy ? 1 : 0,
            .fractions = settings.fractions << Equations::kVariables,
            .tracks_crossings = Adiabatic<Equations> && setup.surroundings.gravity};
  }

  bool has_dual_energy() const { return layout_.auxiliaries > 0; }
  /// Fills the scratch that the fluxes depend on, besides the halos.
  void prepare_substep(const Job& job) const {
    if (gravity_) gravity_->fill_accelerations(job);
    balance_fractions(job, scheme_.steepness);
  }

  Scheme scheme_;
  Layout layout_;
  LoadedConditions conditions_;
  LoadedInflows inflows_;
  std::optional<Gravity> gravity_;
  Marcher<Scheme> marcher_;
  CpuAdvance<Equations> cpu_advance_ = chosen_cpu_advance<Equations>();
  double gamma_;  ///< Only with dual energy.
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
