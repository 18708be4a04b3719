// One loop over work items for both processors. Only a .cu file can launch on a GPU.
#pragma once

#include "patches/platform/cuda.hpp"
#include "patches/platform/stream.hpp"
#include "patches/platform/team_kernel.hpp"

namespace dispatch {

#ifdef __CUDACC__
template <class Body>
void launch_teams(const Stream& stream, int items, const Body& body) {
  const void* argument = &body;
  stream.launch(reinterpret_cast<const void*>(team_kernel<Body>), items, kTeamsOf<Body>.size, 0,
                &argument);
}
#endif

template <class Body>
void run_on_host(const void* body, int item) {
  run_item(*static_cast<const Body*>(body), item, Team{});
}

/// Shares the items among the threads, unless it is called by one of them.
void run_on_threads(int items, void (*run)(const void* body, int item), const void* body);

/// Calls `body(item, team)` for each item. The body's type names the kernel in profiles.
template <class Body>
void launch([[maybe_unused]] const Stream& stream, int items, const Body& body) {
#ifdef __CUDACC__
  if (stream.is_gpu()) return launch_teams(stream, items, body);
#endif
  run_on_threads(items, run_on_host<Body>, &body);
}

}  // namespace dispatch
