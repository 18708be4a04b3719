#include "physics/sinks/accretion.hpp"
#include "physics/sinks/creation.hpp"
#include "physics/sinks/forces.hpp"
#include "physics/sinks/kernels.hpp"

namespace dispatch::sinks {

CompiledKernels compile_kernels() {
  CompiledKernels kernels;
  kernels.add<LeastRates>();
  kernels.add<PullGas<float>, PullSinks<float>, Accrete<float>, FindCollapse<float>>();
  kernels.add<PullGas<double>, PullSinks<double>, Accrete<double>, FindCollapse<double>>();
  return kernels;
}

}  // namespace dispatch::sinks
