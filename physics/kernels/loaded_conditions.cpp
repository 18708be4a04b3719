#include "physics/kernels/loaded_conditions.hpp"

namespace dispatch {

LoadedConditions::LoadedConditions(const SolverSetup& setup)
    : load_(setup.device),
      formulas_(setup.device),
      criteria_(setup.device),
      levels_(setup.levels),
      scalars_(static_cast<int>(setup.settings.scalars.size())),
      preloaded_(setup.initial.preloaded) {
  const Stream stream(setup.device);
  std::vector<LoadedFormula> formulas;
  for (const Formula& formula : setup.initial.vector_potential) formulas.push_back(load_(formula));
  for (const Formula& formula : setup.initial.variables) formulas.push_back(load_(formula));
  formulas_.upload(formulas, stream);

  std::vector<LoadedCriterion> criteria;
  for (const Criterion& criterion : setup.criteria) {
    criteria.push_back({load_(criterion.value), criterion.jump, criterion.scale,
                        criterion.refine_above, criterion.coarsen_below, criterion.max_level});
  }
  criteria_.upload(criteria, stream);
  stream.synchronise();
}

}  // namespace dispatch
