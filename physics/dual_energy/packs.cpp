// The CUDA compiler cannot read SIMD packs, so the CPU's copies of the kernels have a file of their
// own.
#include "physics/dual_energy/kernels.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/numerics/pack.hpp"

namespace dispatch {

void advance_internal_energy_on_cpu(const Job& job, const CoupledFields& fields, double gamma) {
  const FlushSubnormals flushing;
  with_shape(job.table.layout, [&]<class One>(One) {
    using Real = typename One::Real;
    launch<AdvanceInternalEnergy<RowPack<Real>, One::kDimensions>>(job, fields,
                                                                   stored_gas::Gas<Real>(gamma));
  });
}

void reconcile_energies_on_cpu(const Job& job, const CoupledFields& fields, Change change) {
  with_shape(job.table.layout, [&]<class One>(One) {
    using Real = typename One::Real;
    change == Change::regrid
        ? launch<ReconcileEnergies<Real, One::kDimensions>>(job, fields, change)
        : launch<ReconcileEnergies<RowPack<Real>, One::kDimensions>>(job, fields, change);
  });
}

}  // namespace dispatch
