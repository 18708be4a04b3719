// The CUDA compiler cannot read SIMD packs, so the CPU's copy of this kernel has a file of its own.
#include "physics/kernels/launch.hpp"
#include "physics/limits/kernels.hpp"
#include "physics/limits/settings.hpp"
#include "physics/numerics/pack.hpp"

namespace dispatch {

void limit_on_cpu(const Job& job, const GasLaw& law, const LimitSettings& limits, bool measures) {
  with_real(job.table.layout.precision, [&]<class Real>(Real) {
    launch<ApplyLimits<RowPack<Real>>>(job, law, static_cast<Real>(limits.least_density),
                                       static_cast<Real>(limits.largest_speed), measures);
  });
}

}  // namespace dispatch
