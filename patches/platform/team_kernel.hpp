// The kernel that gives each work item to a block of threads.
#pragma once

#include "patches/platform/team.hpp"

namespace dispatch {

/// A body may depart from the default by a member `kTeams`.
template <class Body>
inline constexpr TeamPolicy kTeamsOf{};
template <class Body>
requires(Body::kTeams.size > 0) inline constexpr TeamPolicy kTeamsOf<Body> = Body::kTeams;

/// Work on patches does nothing while their clock is halted.
template <class Body>
HOST_DEVICE void run_item(const Body& body, int item, const Team& team) {
  if constexpr (requires { body.table.tick->halted; }) {
    if (body.table.tick->halted != 0) return;
  }
  body(item, team);
}

#ifdef __CUDACC__
/// On an eager Stream a kernel starts early, and must not touch memory before this returns.
__device__ __forceinline__ void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

template <class Body>
__global__ void __launch_bounds__(kTeamsOf<Body>.size, kTeamsOf<Body>.resident)
    team_kernel(const __grid_constant__ Body body) {
  await_earlier_kernels();
  run_item(body, static_cast<int>(blockIdx.x),
           Team{static_cast<int>(threadIdx.x), kTeamsOf<Body>.size});
}
#endif

}  // namespace dispatch
