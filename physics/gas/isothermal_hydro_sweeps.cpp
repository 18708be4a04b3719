#include "physics/cpu/sweep.hpp"
#include "physics/gas/equations.hpp"

namespace dispatch {

template struct CpuSweeps<IsothermalHydro<float>>;
template struct CpuSweeps<IsothermalHydro<double>>;

}  // namespace dispatch
