// The CUDA compiler unrolls no loop for the host, so the CPU's copies of these kernels have a file
// of their own.
#include "physics/kernels/launch.hpp"
#include "physics/sources/region_kernels.hpp"

namespace dispatch {

void apply_on_cpu(const Job& job, const LoadedSource& source, SourceTally* tally, bool measures) {
  launch_in_precision<ApplySource>(job, source, tally, measures);
}

void foresee_on_cpu(const Job& job, const LoadedSource& source, double span) {
  launch_in_precision<ForeseeSource>(job, source, span);
}

}  // namespace dispatch
