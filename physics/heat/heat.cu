#include "physics/heat/heat.hpp"
#include "physics/solver_for.hpp"

namespace dispatch {

template std::unique_ptr<Solver> make_solver_of<Heat<float>>(const SolverSetup&);
template std::unique_ptr<Solver> make_solver_of<Heat<double>>(const SolverSetup&);

}  // namespace dispatch
