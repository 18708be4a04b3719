// The CUDA compiler cannot read SIMD packs, so the CPU's copies of these kernels have a file of
// their own.
#include "physics/gravity/coriolis.hpp"
#include "physics/gravity/substep.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/numerics/pack.hpp"

namespace dispatch {

void kick_on_cpu(const Job& job, const CoupledFields& fields, bool adiabatic) {
  const FlushSubnormals flushing;
  with_shape(job.table.layout, [&]<class One>(One) {
    launch<KickCells<RowPack<typename One::Real>, One::kDimensions>>(job, fields, adiabatic);
  });
}

void centre_coriolis_on_cpu(const Job& job, const Double3& rotation) {
  with_real(job.table.layout.precision,
            [&]<class Real>(Real) { launch<CentreCoriolis<RowPack<Real>>>(job, rotation); });
}

}  // namespace dispatch
