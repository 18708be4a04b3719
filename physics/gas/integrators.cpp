// The integrators whose GPU kernels NVRTC compiles.
#include "physics/gas/equations.hpp"
#include "physics/integrator_for.hpp"
#include "physics/schemes.hpp"

namespace dispatch {

template <class Equations>
std::unique_ptr<Integrator> make_compiled_integrator(const SolverSetup& setup) {
  const auto make = [&]<class Scheme>(const Scheme& scheme) -> std::unique_ptr<Integrator> {
    if constexpr (Scheme::kIsPlain) {
      return nullptr;
    } else {
      return std::make_unique<IntegratorFor<Scheme>>(scheme, setup, MarchLaunch{}, true);
    }
  };
  return with_scheme<Equations>(setup.settings, setup.layout.dimensions, make);
}

template std::unique_ptr<Integrator> make_compiled_integrator<Hydro<float>>(const SolverSetup&);
template std::unique_ptr<Integrator> make_compiled_integrator<Hydro<double>>(const SolverSetup&);
template std::unique_ptr<Integrator> make_compiled_integrator<Mhd<float>>(const SolverSetup&);
template std::unique_ptr<Integrator> make_compiled_integrator<Mhd<double>>(const SolverSetup&);
template std::unique_ptr<Integrator> make_compiled_integrator<IsothermalHydro<float>>(
    const SolverSetup&);
template std::unique_ptr<Integrator> make_compiled_integrator<IsothermalHydro<double>>(
    const SolverSetup&);
template std::unique_ptr<Integrator> make_compiled_integrator<IsothermalMhd<float>>(
    const SolverSetup&);
template std::unique_ptr<Integrator> make_compiled_integrator<IsothermalMhd<double>>(
    const SolverSetup&);

}  // namespace dispatch
