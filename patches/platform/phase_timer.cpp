#include "patches/platform/phase_timer.hpp"

#if DISPATCH_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace dispatch {

PhaseTimer::PhaseTimer(PhaseSeconds& seconds, const char* name) : total_(seconds[name]) {
#if DISPATCH_CUDA
  nvtxRangePushA(name);
#endif
}

PhaseTimer::~PhaseTimer() {
#if DISPATCH_CUDA
  nvtxRangePop();
#endif
  total_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

}  // namespace dispatch
