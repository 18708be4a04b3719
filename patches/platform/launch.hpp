// One loop over work items for both processors. Include it from .cu files only.
#pragma once

#include <omp.h>

#include "patches/platform/cuda.hpp"
#include "patches/platform/stream.hpp"
#include "patches/platform/team.hpp"

namespace dispatch {

#ifdef __CUDACC__
template <class Body>
constexpr TeamPolicy kTeamsOf{};
template <class Body>
requires(Body::kTeams.size > 0) constexpr TeamPolicy kTeamsOf<Body> = Body::kTeams;

template <class Body>
__global__ void __launch_bounds__(kTeamsOf<Body>.size, kTeamsOf<Body>.resident)
    team_kernel(const __grid_constant__ Body body) {
  body(static_cast<int>(blockIdx.x), Team{static_cast<int>(threadIdx.x), kTeamsOf<Body>.size});
}
#endif

/// Out of line, so that the compiler makes one copy of the body.
template <class Body>
__attribute__((noinline)) void run_on_host(const Body& body, int item) {
  body(item, Team{});
}

/// Calls `body(item, team)` for each item. The body's type names the kernel in profiles.
template <class Body>
void launch([[maybe_unused]] const Stream& stream, int items, const Body& body) {
  if (items == 0) return;
#ifdef __CUDACC__
  if (stream.is_gpu()) {
    team_kernel<<<items, kTeamsOf<Body>.size, 0, stream.handle()>>>(body);
    check(cudaGetLastError(), "launching a kernel");
    return;
  }
#endif
  if (items == 1 || omp_in_parallel() != 0) {
    for (int item = 0; item < items; ++item) run_on_host(body, item);
    return;
  }
#pragma omp parallel for schedule(guided)
  for (int item = 0; item < items; ++item) run_on_host(body, item);
}

}  // namespace dispatch
