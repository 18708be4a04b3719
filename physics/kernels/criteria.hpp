// Brings the refinement criteria to the device.
#pragma once

#include "physics/conditions.hpp"
#include "physics/jit/kernel_module.hpp"
#include "physics/kernels/flag_patches.hpp"

namespace dispatch {

/// False if each value is only a variable's name, which needs no compiling.
bool has_formulas(std::span<const Criterion> criteria);

Buffer<LoadedCriterion> load_criteria(std::span<const Criterion> criteria, KernelModule& module,
                                      Device& device);

}  // namespace dispatch
