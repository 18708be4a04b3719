// The CUDA compiler cannot read SIMD packs, so the CPU's copy of this kernel has a file of its own.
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

}  // namespace dispatch
