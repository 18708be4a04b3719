// The CUDA compiler cannot read SIMD packs, so the CPU's copy of this kernel has a file of its own.
#include "physics/cooling/kernels.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/numerics/pack.hpp"

namespace dispatch {

void cool_on_cpu(const Job& job, const CoolingLaw& law, CoolingTally* tally, bool measures) {
  using D = RowPack<double>;
  with_real(job.table.layout.precision, [&]<class Real>(Real) {
    launch<Cool<PackOf<Real, kLanesOf<D>>, D>>(job, law, stored_gas::Gas<Real>(law.gamma), tally,
                                               measures);
  });
}

}  // namespace dispatch
