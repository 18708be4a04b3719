#pragma once

#include "patches/platform/compiled_kernels.hpp"

namespace dispatch::sinks {

/// All of this folder.
CompiledKernels compile_kernels();

}  // namespace dispatch::sinks
