#include "physics/cpu/sweep.hpp"
#include "physics/heat/heat.hpp"

namespace dispatch {

template struct CpuSweeps<Heat<float>>;
template struct CpuSweeps<Heat<double>>;

}  // namespace dispatch
