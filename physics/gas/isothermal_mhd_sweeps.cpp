#include "physics/cpu/sweep.hpp"
#include "physics/gas/equations.hpp"

namespace dispatch {

template struct CpuSweeps<IsothermalMhd<float>>;
template struct CpuSweeps<IsothermalMhd<double>>;

}  // namespace dispatch
