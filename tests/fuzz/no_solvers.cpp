// The list of models names their solvers, which no reader calls and which take long to compile.
#include <cstdlib>

#include "physics/gas/equations.hpp"
#include "physics/heat/heat.hpp"
#include "physics/solver.hpp"

namespace dispatch {

template <class Equations>
std::unique_ptr<Solver> make_solver_of(const SolverSetup& /*setup*/) {
  std::abort();
}

template <template <class> class... Equations>
constexpr std::array kMakers{make_solver_of<Equations<float>>...,
                             make_solver_of<Equations<double>>...};

__attribute__((used)) const auto kInstantiated =
    kMakers<Hydro, Mhd, IsothermalHydro, IsothermalMhd, Heat>;

}  // namespace dispatch
