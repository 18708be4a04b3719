#include "physics/kernels/criteria.hpp"

#include <algorithm>

namespace dispatch {
namespace {

/// -1 if the formula is more than a variable's name.
int variable_of(const Formula& formula) {
  const bool plain = formula.code.size() == 1 && formula.uses(Operation::state) &&
                     formula.code[0].value < kPotentialVariable;
  return plain ? static_cast<int>(formula.code[0].value) : -1;
}

}  // namespace

bool has_formulas(std::span<const Criterion> criteria) {
  return std::ranges::any_of(criteria,
                             [](const Criterion& one) { return variable_of(one.value) < 0; });
}

Buffer<LoadedCriterion> load_criteria(std::span<const Criterion> criteria, KernelModule& module,
                                      Device& device) {
  std::vector<LoadedCriterion> loaded;
  for (const Criterion& one : criteria) {
    loaded.push_back({module.load({&one.value, 1}), variable_of(one.value), one.jump, one.scale,
                      one.refine_above, one.coarsen_below, one.max_level});
  }
  Buffer<LoadedCriterion> buffer(device);
  const Stream stream(device);
  buffer.upload(loaded, stream);
  stream.synchronise();
  return buffer;
}

}  // namespace dispatch
