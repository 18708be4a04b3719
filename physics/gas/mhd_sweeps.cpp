#include "physics/cpu/sweep.hpp"
#include "physics/gas/equations.hpp"

namespace dispatch {

template struct CpuSweeps<Mhd<float>>;
template struct CpuSweeps<Mhd<double>>;

}  // namespace dispatch
