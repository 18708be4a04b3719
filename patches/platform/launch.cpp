#include "patches/platform/launch.hpp"

#include <omp.h>

namespace dispatch {

void run_on_threads(int items, void (*run)(const void* body, int item), const void* body) {
  if (items <= 1 || omp_in_parallel() != 0) {
    for (int item = 0; item < items; ++item) run(body, item);
    return;
  }
#pragma omp parallel for schedule(guided)
  for (int item = 0; item < items; ++item) run(body, item);
}

}  // namespace dispatch
