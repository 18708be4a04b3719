#include "physics/kernels/loaded_conditions.hpp"

namespace dispatch {

LoadedConditions::LoadedConditions(const SolverSetup& setup)
    : formulas_(setup.device), criteria_(setup.device), levels_(setup.levels) {
  const Stream stream(setup.device);
  const auto load = [&](const Formula& formula) {
    code_.emplace_back(setup.device).upload(formula.code, stream);
    return LoadedFormula{code_.back().data(), static_cast<int>(formula.code.size()),
                         formula.code[0]};
  };
  std::vector<LoadedFormula> formulas;
  for (const Formula& formula : setup.initial.vector_potential) formulas.push_back(load(formula));
  for (const Formula& formula : setup.initial.variables) formulas.push_back(load(formula));
  formulas_.upload(formulas, stream);

  std::vector<LoadedCriterion> criteria;
  for (const Criterion& criterion : setup.criteria) {
    criteria.push_back({load(criterion.value), criterion.jump, criterion.scale,
                        criterion.refine_above, criterion.coarsen_below, criterion.max_level});
  }
  criteria_.upload(criteria, stream);
  stream.synchronise();
}

}  // namespace dispatch
