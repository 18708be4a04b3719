// The CUDA compiler cannot read SIMD packs, so the CPU's copy of this kernel has a file of its own.
#include "physics/diffusion/kernels.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/numerics/pack.hpp"

namespace dispatch {

void diffuse_on_cpu(const Job& job, const diffusion::Law& law, const diffusion::Stage& stage,
                    diffusion::StageTally* tally) {
  const FlushSubnormals flushing;
  with_shape(job.table.layout, [&]<class One>(One) {
    launch<diffusion::Diffuse<RowPack<typename One::Real>, One::kDimensions>>(job, law, stage,
                                                                              tally);
  });
}

}  // namespace dispatch
