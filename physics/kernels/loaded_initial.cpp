#include "physics/kernels/loaded_initial.hpp"

namespace dispatch {

LoadedInitial::LoadedInitial(const SolverSetup& setup)
    : load_(setup.device),
      formulas_(setup.device),
      levels_(setup.levels),
      preloaded_(setup.initial.preloaded) {
  const Stream stream(setup.device);
  std::vector<LoadedFormula> formulas;
  for (const Formula& formula : setup.initial.vector_potential) formulas.push_back(load_(formula));
  for (const Formula& formula : setup.initial.variables) formulas.push_back(load_(formula));
  formulas_.upload(formulas, stream);
  stream.synchronise();
}

}  // namespace dispatch
