#include "physics/gas/equations.hpp"
#include "physics/solver_for.hpp"

namespace dispatch {

template std::unique_ptr<Solver> make_solver_of<IsothermalHydro<float>>(const SolverSetup&);
template std::unique_ptr<Solver> make_solver_of<IsothermalHydro<double>>(const SolverSetup&);

}  // namespace dispatch
