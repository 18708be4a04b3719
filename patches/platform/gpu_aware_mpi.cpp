#include "patches/platform/gpu_aware_mpi.hpp"

#include <dlfcn.h>
#include <mpi.h>

#include <cstdint>

#include "patches/platform/ranks.hpp"

namespace dispatch {
namespace {

/// By name: the library at run time may not be the one that we were built against.
template <class Function>
Function* find_in_mpi(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

/// Open MPI 4 answers its query with how it was built, even where its settings turn CUDA off.
bool cuda_support_is_turned_off() {
  int provided = 0, index = 0, count = 0;
  if (MPI_T_init_thread(MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS) return false;
  MPI_T_cvar_handle setting{};
  std::int64_t value = 0;  // Wide enough for any type that it may have.
  const bool exists = MPI_T_cvar_get_index("opal_cuda_support", &index) == MPI_SUCCESS &&
                      MPI_T_cvar_handle_alloc(index, nullptr, &setting, &count) == MPI_SUCCESS;
  if (exists) {
    MPI_T_cvar_read(setting, &value);
    MPI_T_cvar_handle_free(&setting);
  }
  MPI_T_finalize();
  return exists && value == 0;
}

}  // namespace

std::optional<bool> mpi_takes_gpu_pointers() {
  if (!ranks::have_started()) return false;
  if (auto* query = find_in_mpi<int(int, int*)>("MPIX_GPU_query_support")) {
    constexpr int kCuda = 0;  // MPICH's MPIX_GPU_SUPPORT_CUDA.
    int supported = 0;
    return query(kCuda, &supported) == MPI_SUCCESS && supported != 0;
  }
  if (auto* query = find_in_mpi<int()>("MPIX_Query_cuda_support")) {
    return query() == 1 && !cuda_support_is_turned_off();
  }
  return {};
}

}  // namespace dispatch
