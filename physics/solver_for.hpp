// Makes a Solver of a set of equations. Include it from .cu files only.
#pragma once

#include "patches/halo/fill_halos.hpp"
#include "patches/halo/refine.hpp"
#include "physics/gpu/own_copies.hpp"
#include "physics/integrator_for.hpp"
#include "physics/kernels/carried.hpp"
#include "physics/kernels/floors.hpp"
#include "physics/kernels/formula_kernels.hpp"
#include "physics/kernels/initialise.hpp"
#include "physics/kernels/measure_rates.hpp"

namespace dispatch {

template <class Equations, int Dimensions>
class SolverFor final : public Solver {
  using Shape = ShapeOf<Equations, Dimensions>;
  using Real = typename Equations::Real;
  using Plain = Godunov<Equations, Dimensions>;
  /// Diffusion has no sign to keep.
  static constexpr bool kCanFail = Equations::kHyperbolic;

 public:
  explicit SolverFor(const SolverSetup& setup)
      : equations_(setup.settings),
        other_(other_integrator(setup)),
        plain_(Plain::of(setup.settings), setup, choose_own_copy(Plain::of(setup.settings), setup),
               other_ == nullptr),
        is_linear_(setup.settings.reconstruction == Reconstruction::linear),
        initial_(setup),
        inflows_(setup),
        integrands_(setup, setup.integrands),
        maximised_(setup, setup.maximised),
        stop_(setup, setup.stop),
        criteria_(setup) {}

  /// Without NVRTC, double precision stands in for mixed.
  const Integrator& integrator() const override {
    if (other_ == nullptr || (is_linear_ && !other_->has_kernels())) return plain_;
    return *other_;
  }
  int rate_order() const override { return Equations::kHyperbolic ? 1 : 2; }

  void initialise(const Job& job) const override {
    launch<Initialise<Equations>>(job, equations_, initial_.state());
  }
  void fill_halos(const Job& job) const override {
    launch<FillHalos<Shape, Equations>>(spread_halos(job));
    fill_carried_halos(job);
  }
  void fill_inflows(const Job& job) const override { inflows_.fill(job, equations_); }
  void measure(const Job& job, Moment moment) const override {
    if (!job.stream.is_gpu()) return sweeps_.measure(equations_, job, moment);
    launch_on_gpu<MeasureRates<Equations, Dimensions>>(job, equations_, moment);
  }
  void measure_inflows(const Job& job, Moment moment) const override {
    inflows_.measure(job, equations_, moment);
  }
  void mark_failures(const Job& job, int round) const override {
    if constexpr (kCanFail) launch<MarkFailures<Equations>>(job, equations_, round);
  }
  void apply_floors(const Job& job, Moment moment, Coverage coverage) const override {
    if constexpr (kCanFail) {
      const int teams = coverage == Coverage::whole ? 1 : 2 * Dimensions;
      launch<ApplyFloors<Equations>>(spread(job, teams), equations_, moment, coverage);
    }
  }
  void integrate(const Job& job, ExactSum* sums, FieldExtremes* extremes) const override {
    launch<Integrate<Equations>>(job, sums, extremes);
  }
  void integrate_formulas(const Job& job, ExactSum* sums) const override {
    integrands_.integrate(job, equations_, sums);
  }
  void maximise_formulas(const Job& job, SharedMaximum* maxima) const override {
    maximised_.maximise(job, equations_, maxima);
  }
  void integrate_stop(const Job& job, ExactSum* sum) const override {
    stop_.integrate(job, equations_, sum);
  }
  void flag(const Job& job, double horizon, Flags* flags) const override {
    criteria_.flag(job, equations_, horizon, flags);
  }
  void refine(const Job& job, std::byte* const* child_slots) const override {
    launch<RefinePatches<Shape, Equations>>(job, child_slots);
    refine_carried(job, child_slots);
  }
  void extract(const Job& job, int variable, std::byte* values) const override {
    launch<Extract<Equations>>(job, equations_, variable, reinterpret_cast<Real*>(values));
  }
  void evaluate(const Job& job, const LoadedFormula& formula, double* values) const override {
    launch<Evaluate<Equations>>(job, equations_, formula, values);
  }

 private:
  static std::unique_ptr<Integrator> other_integrator(const SolverSetup& setup) {
    if constexpr (GasLike<Equations>) return make_compiled_integrator<Equations>(setup);
    return nullptr;
  }

  Equations equations_;
  std::unique_ptr<Integrator> other_;  ///< Null if the scheme is the plain one.
  IntegratorFor<Plain> plain_;
  bool is_linear_;
  ChosenSweeps<Equations> sweeps_;
  LoadedInitial initial_;
  InflowKernels<Equations> inflows_;
  IntegrandKernels<Equations> integrands_, maximised_, stop_;
  CriterionKernels<Equations, Dimensions> criteria_;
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
