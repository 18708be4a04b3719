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
  using Equations = decltype(Scheme::equations);

 public:
  explicit IntegratorFor(const SolverSetup& setup)
      : scheme_{Equations(setup.settings),
                static_cast<typename Scheme::Real>(steepness_of(setup.settings.limiter))},
        coupled_(setup.requests.fields),
        marcher_(scheme_, setup) {}

  Fused fused() const override { return marcher_.fused(); }

  void advance(const Job& job) const override {
    if (job.stream.is_gpu()) return marcher_.advance(scheme_, job);
    sweeps_.advance(scheme_.equations, scheme_.steepness, coupled_, job.table, job.bunch);
  }
  void correct_fluxes(const Job& job, int round) const override {
    // Diffusion is first order already.
    if constexpr (Equations::kHyperbolic) {
      using Kernel = CorrectMarkedFluxes<Scheme>;
      launch(job.stream, job.bunch.count * Kernel::kParts,
             Kernel{job.table, job.bunch, scheme_, coupled_, round});
    }
  }

 private:
  Scheme scheme_;
  CoupledFields coupled_;
  Marcher<Scheme> marcher_;
  ChosenSweeps<Equations> sweeps_;
};

}  // namespace dispatch
