// The CUDA runtime, for the few files that wrap it.
#pragma once

#if DISPATCH_CUDA
#include <cuda_runtime.h>

#include <string>

#include "patches/platform/error.hpp"

namespace dispatch {

inline void check(cudaError_t result, const char* doing) {
  if (result == cudaSuccess) return;
  throw Error(result == cudaErrorMemoryAllocation ? Status::out_of_memory : Status::internal_error,
              std::string("the GPU failed while ") + doing + ": " + cudaGetErrorString(result));
}

}  // namespace dispatch
#endif
