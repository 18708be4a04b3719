// The CUDA runtime, for the few files that wrap it.
#pragma once

#if DISPATCH_CUDA
#include <cuda_runtime.h>

#include <string>

#include "patches/platform/error.hpp"

namespace dispatch {

inline void check(cudaError_t result, const char* doing) {
  if (result == cudaSuccess) return;
  if (result == cudaErrorUnsupportedPtxVersion) {
    throw Error(Status::bad_input,
                "this build has no machine code for the GPU, and the driver is older than the CUDA "
                "toolkit, so it cannot make any. Build on a node with the card, or name it as in "
                "-DCMAKE_CUDA_ARCHITECTURES=80.");
  }
  throw Error(result == cudaErrorMemoryAllocation ? Status::out_of_memory : Status::internal_error,
              std::string("the GPU failed while ") + doing + ": " + cudaGetErrorString(result));
}

}  // namespace dispatch
#endif
