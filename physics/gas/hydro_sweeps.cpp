#include "physics/cpu/sweep.hpp"
#include "physics/gas/equations.hpp"

namespace dispatch {

template struct CpuSweeps<Hydro<float>>;
template struct CpuSweeps<Hydro<double>>;

}  // namespace dispatch
