#include "physics/gas/equations.hpp"
#include "physics/solver_for.hpp"

namespace dispatch {

template std::unique_ptr<Solver> make_solver_of<Hydro<float>>(const SolverSetup&);
template std::unique_ptr<Solver> make_solver_of<Hydro<double>>(const SolverSetup&);

}  // namespace dispatch
