// Makes a Solver of a set of equations. Include it from .cu files only.
#pragma once

#include "patches/halo/fill_halos.hpp"
#include "patches/halo/refine.hpp"
#include "patches/platform/launch.hpp"
#include "physics/cpu/sweeps.hpp"
#include "physics/gpu/marcher.hpp"
#include "physics/kernels/diagnostics.hpp"
#include "physics/kernels/flag_patches.hpp"
#include "physics/kernels/floors.hpp"
#include "physics/kernels/initialise.hpp"
#include "physics/kernels/redo.hpp"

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
                setup.domain.patch,       Equations::kVariables + scalar_count(setup.settings),
                Equations::kMagnetic,     scalar_count(setup.settings)},
        conditions_(setup),
        marcher_(scheme_, setup) {}

  Layout layout() const override { return layout_; }
  int rate_order() const override { return Equations::kHyperbolic ? 1 : 2; }

  void initialise(const Job& job) const override {
    run(job, Initialise<Scheme>{job.table, job.bunch, scheme_, conditions_.initial()});
  }
  void fill_halos(const Job& job) const override {
    if (job.table.scratch != nullptr) run(job, FillHalos<Shape, Equations>{job.table, job.bunch});
  }
  void advance(const Job& job) const override {
    if (job.stream.is_gpu()) {
      marcher_.advance(scheme_, job);
    } else {
      CpuSweeps<Equations>::advance(scheme_.equations, scheme_.steepness, job.table, job.bunch);
    }
  }
  void measure(const Job& job, Moment moment) const override {
    run(job, MeasureRates<Scheme>{job.table, job.bunch, scheme_, moment});
  }
  void mark_failures(const Job& job, int round) const override {
    if constexpr (kRescues) run(job, MarkFailures<Scheme>{job.table, job.bunch, scheme_, round});
  }
  void redo(const Job& job, int round) const override {
    if constexpr (kRescues) run(job, RedoAroundMarks<Scheme>{job.table, job.bunch, scheme_, round});
  }
  void apply_floors(const Job& job, Moment moment) const override {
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
  }
  void extract(const Job& job, int variable, std::byte* values) const override {
    run(job,
        Extract<Scheme>{job.table, job.bunch, scheme_, variable, reinterpret_cast<Real*>(values)});
  }

  void evaluate(const Job& job, const LoadedFormula& formula, double* values) const override {
    run(job, Evaluate<Scheme>{job.table, job.bunch, scheme_, formula, values});
  }

 private:
  static int scalar_count(const SolverSettings& settings) {
    return static_cast<int>(settings.scalars.size());
  }

  template <class Kernel>
  static void run(const Job& job, const Kernel& kernel) {
    launch(job.stream, job.bunch.count, kernel);
  }

  Scheme scheme_;
  Layout layout_;
  LoadedConditions conditions_;
  Marcher<Scheme> marcher_;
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
