// Makes an Integrator of a scheme: the only kernels that are compiled for each. Include it from .cu
// files only.
#pragma once

#include "physics/cpu/sweeps.hpp"
#include "physics/fofc/correct_fluxes.hpp"
#include "physics/gpu/marcher.hpp"
#include "physics/kernels/launch.hpp"

namespace dispatch {

template <class Scheme>
class IntegratorFor final : public Integrator {
  using Equations = typename Scheme::Equations;
  using Correct = CorrectMarkedFluxes<Scheme>;

 public:
  /// Unless it `compiles`, it keeps to the program's own kernels.
  IntegratorFor(const Scheme& scheme, const SolverSetup& setup, bool compiles = true)
      : scheme_(scheme),
        coupled_(setup.requests.fields),
        on_gpu_(setup.device.is_gpu()),
        marcher_(scheme_, setup, compiles),
        sweeper_(ChosenSweeps<Equations>().sweeper(setup.settings, coupled_, setup.layout.dimensions)) {
    if constexpr (!Scheme::kIsPlain) {
      KernelModule& module = setup.compiler.module({Equations::kHeader, "physics/fofc/correct_fluxes.hpp"});
      module.add<Correct>();
      module_ = &module;
    }
  }

  bool has_kernels() const override { return !on_gpu_ || marcher_.has_kernel(); }
  Fused fused() const override { return marcher_.fused(); }

  void advance(const Job& job) const override {
    if (on_gpu_) return marcher_.advance(scheme_, job);
    sweeper_(job.table, job.bunch);
  }

  void correct_fluxes(const Job& job, int round) const override {
    Job parts = job;
    parts.bunch.teams = Correct::kParts;
    if constexpr (!Scheme::kIsPlain) {
      if (launch_compiled<Correct>(*module_, parts, scheme_, coupled_, round)) return;
      const Correct body{parts.table, parts.bunch, scheme_, coupled_, round};
      run_on_threads(items_of<Correct>(parts), run_on_host<Correct>, &body);
    } else if constexpr (Equations::kHyperbolic) {  // Diffusion is first order already.
      launch<Correct>(parts, scheme_, coupled_, round);
    }
  }

 private:
  Scheme scheme_;
  CoupledFields coupled_;
  bool on_gpu_;
  Marcher<Scheme> marcher_;
  Sweeper sweeper_;
  const KernelModule* module_ = nullptr;
};

}  // namespace dispatch
