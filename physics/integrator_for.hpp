// Makes an Integrator of a scheme: the only kernels that are compiled for each.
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
  /// Unless it `compiles`, it keeps to the program's `own` kernel.
  IntegratorFor(const Scheme& scheme, const SolverSetup& setup, const MarchLaunch& own,
                bool compiles)
      : scheme_(scheme),
        coupled_(setup.requests.fields),
        on_gpu_(setup.device.is_gpu()),
        marcher_(setup, own, compiles ? facts() : std::nullopt),
        sweeper_(
            ChosenSweeps<Equations>().sweeper(setup.settings, coupled_, setup.layout.dimensions)) {
    if constexpr (!Scheme::kIsPlain) {
      KernelModule& corrections =
          setup.compiler.module({Equations::kHeader, "physics/fofc/correct_fluxes.hpp"});
      corrections.add<Correct>();
      module_ = &corrections;
    }
  }

  bool has_kernels() const override { return !on_gpu_ || marcher_.has_kernel(); }
  Fused fused() const override { return marcher_.fused(); }

  void advance(const Job& job) const override {
    if (on_gpu_) return marcher_.advance(&scheme_, job);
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
  std::optional<KernelFacts> facts() const {
    if constexpr (GasLike<Equations>) return kernel_facts(scheme_);
    return {};
  }

  Scheme scheme_;
  CoupledFields coupled_;
  bool on_gpu_;
  Marcher marcher_;
  Sweeper sweeper_;
  const KernelModule* module_ = nullptr;
};

/// For a gas whose scheme is not the plain one. physics/gas/integrators.cpp defines it, where the
/// CUDA compiler need not read those.
template <class Equations>
std::unique_ptr<Integrator> make_compiled_integrator(const SolverSetup& setup);

}  // namespace dispatch
