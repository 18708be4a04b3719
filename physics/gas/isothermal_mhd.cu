#include "physics/gas/equations.hpp"
#include "physics/solver_for.hpp"

namespace dispatch {

template std::unique_ptr<Solver> make_solver_of<IsothermalMhd<float>>(const SolverSetup&);
template std::unique_ptr<Solver> make_solver_of<IsothermalMhd<double>>(const SolverSetup&);

}  // namespace dispatch
