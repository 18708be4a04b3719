#include "physics/self_gravity/accelerations.hpp"
#include "physics/self_gravity/ascend.hpp"
#include "physics/self_gravity/deposit.hpp"
#include "physics/self_gravity/descend.hpp"
#include "physics/self_gravity/kernels.hpp"
#include "physics/self_gravity/measures.hpp"
#include "physics/self_gravity/regrid.hpp"
#include "physics/self_gravity/transform_pass.hpp"

namespace dispatch::poisson {
namespace {

template <class Real, int... Dimensions>
void add_in(CompiledKernels& kernels) {
  kernels.add<FindResiduals<Real, Dimensions>..., RestrictParents<Dimensions>...,
              Ascend<Real, Dimensions>..., FillAttraction<Real, Dimensions>...>();
  kernels.add<DepositMass<Real>, RefinePotential<Real>, MergePotential<Real>, ClearPotential<Real>,
              MeasureBinding<Real>, MeasurePeakFrequency<Real>, ForHeaders<Real, ShiftPotential>,
              ForHeaders<Real, WriteHeaderRate>>();
}

}  // namespace

CompiledKernels compile_kernels() {
  CompiledKernels kernels;
  kernels.add<TransformPass, TakeCounts>();
  add_in<float, 1, 2, 3>(kernels);
  add_in<double, 1, 2, 3>(kernels);
  return kernels;
}

}  // namespace dispatch::poisson
