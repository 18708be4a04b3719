#pragma once

#include <optional>

namespace dispatch {

/// Whether the MPI library that is running takes GPU pointers. Nothing if it has no way to say.
/// MPICH 3.4 can abort in this where there is no GPU, so ask only if the answer matters.
std::optional<bool> mpi_takes_gpu_pointers();

}  // namespace dispatch
