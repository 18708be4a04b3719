// One loop over work items for both processors. Only a .cu file can launch on a GPU.
#pragma once

#include <omp.h>

#include "patches/platform/cuda.hpp"
#include "patches/platform/stream.hpp"
#include "patches/platform/team_kernel.hpp"

namespace dispatch {

#ifdef __CUDACC__
template <class Body>
void launch_teams(const Stream& stream, int items, const Body& body) {
  if (items == 0) return;
  team_kernel<<<items, kTeamsOf<Body>.size, 0, stream.handle()>>>(body);
  check(cudaGetLastError(), "launching a kernel");
}
#endif

/// Out of line, so that the compiler makes one copy of the body.
template <class Body>
__attribute__((noinline)) void run_on_host(const Body& body, int item) {
  run_item(body, item, Team{});
}

/// Calls `body(item, team)` for each item. The body's type names the kernel in profiles.
template <class Body>
void launch([[maybe_unused]] const Stream& stream, int items, const Body& body) {
#ifdef __CUDACC__
  if (stream.is_gpu()) return launch_teams(stream, items, body);
#endif
  if (items <= 1 || omp_in_parallel() != 0) {
    for (int item = 0; item < items; ++item) run_on_host(body, item);
    return;
  }
#pragma omp parallel for schedule(guided)
  for (int item = 0; item < items; ++item) run_on_host(body, item);
}

}  // namespace dispatch
