// The lists of models and packages name solvers and packages, which no reader calls and which take
// long to compile.
#include <cstdlib>

#include "physics/cooling/settings.hpp"
#include "physics/diffusion/settings.hpp"
#include "physics/driving/settings.hpp"
#include "physics/dual_energy/settings.hpp"
#include "physics/following/settings.hpp"
#include "physics/gas/equations.hpp"
#include "physics/gravity/settings.hpp"
#include "physics/heat/heat.hpp"
#include "physics/limits/settings.hpp"
#include "physics/open_sides/settings.hpp"
#include "physics/scalars/settings.hpp"
#include "physics/sinks/settings.hpp"
#include "physics/solver.hpp"
#include "physics/sources/settings.hpp"

namespace dispatch {

template <class Equations>
std::unique_ptr<Solver> make_solver_of(const SolverSetup& /*setup*/) {
  std::abort();
}

std::unique_ptr<Package> CoolingSettings::make(const PackageSetup& /*setup*/) const {
  std::abort();
}
std::unique_ptr<Package> DrivingSettings::make(const PackageSetup& /*setup*/) const {
  std::abort();
}
std::unique_ptr<Package> DualEnergySettings::make(const PackageSetup& /*setup*/) const {
  std::abort();
}
std::unique_ptr<Package> GravitySettings::make(const PackageSetup& /*setup*/) const {
  std::abort();
}
std::unique_ptr<Package> DiffusionSettings::make(const PackageSetup& /*setup*/) const {
  std::abort();
}
std::unique_ptr<Package> FollowingSettings::make(const PackageSetup& /*setup*/) const {
  std::abort();
}
std::unique_ptr<Package> LimitSettings::make(const PackageSetup& /*setup*/) const { std::abort(); }
std::unique_ptr<Package> OpenSideSettings::make(const PackageSetup& /*setup*/) const {
  std::abort();
}
std::unique_ptr<Package> SelfGravitySettings::make(const PackageSetup& /*setup*/) const {
  std::abort();
}
std::unique_ptr<Package> SinkSettings::make(const PackageSetup& /*setup*/) const { std::abort(); }
std::unique_ptr<Package> SourceSettings::make(const PackageSetup& /*setup*/) const { std::abort(); }
std::unique_ptr<Package> ScalarSettings::make(const PackageSetup& /*setup*/) const { std::abort(); }

template <template <class> class... Equations>
constexpr std::array kMakers{make_solver_of<Equations<float>>...,
                             make_solver_of<Equations<double>>...};

__attribute__((used)) const auto kInstantiated =
    kMakers<Hydro, Mhd, IsothermalHydro, IsothermalMhd, Heat>;

}  // namespace dispatch
