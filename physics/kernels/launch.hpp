// Only a .cu file can launch on a GPU.
#pragma once

#include "patches/patch_part.hpp"
#include "patches/platform/launch.hpp"
#include "patches/spread.hpp"
#include "physics/jit/kernel_module.hpp"
#include "physics/job.hpp"

namespace dispatch {

/// A kernel with a member `kInParts` takes a PatchPart for each item, and any other a patch.
template <class Kernel>
int items_of(const Job& job) {
  if constexpr (requires { Kernel::kInParts; }) {
    return job.bunch.count * PatchPart::count(job.table.layout);
  }
  return job.bunch.count * job.bunch.teams;
}

inline Job spread(const Job& job, int teams) {
  return {job.stream, job.table, spread(job.bunch, job.stream, teams)};
}
/// For the kernels that fill halos.
inline Job spread_halos(const Job& job) {
  return spread(job, job.table.layout.dimensions == 3 ? 3 : 1);
}

/// Gives the patches of a job to teams of `Kernel{table, bunch, arguments...}`.
template <class Kernel, class... Arguments>
void launch(const Job& job, const Arguments&... arguments) {
  launch(job.stream, items_of<Kernel>(job), Kernel{job.table, job.bunch, arguments...});
}

/// The same for a job on the GPU, where the CPU has a loop of its own.
template <class Kernel, class... Arguments>
void launch_on_gpu([[maybe_unused]] const Job& job,
                   [[maybe_unused]] const Arguments&... arguments) {
#ifdef __CUDACC__
  launch_teams(job.stream, items_of<Kernel>(job), Kernel{job.table, job.bunch, arguments...});
#endif
}

/// False unless the module has compiled the kernel.
template <class Kernel, class... Arguments>
bool launch_compiled(const KernelModule& module, const Job& job, const Arguments&... arguments) {
  const void* compiled = module.find(typeid(Kernel));
  if (compiled == nullptr) return false;
  const Kernel body{job.table, job.bunch, arguments...};
  const void* argument = &body;
  const int shared_bytes = module.shared_bytes(typeid(Kernel));
  job.stream.launch(compiled, items_of<Kernel>(job), kTeamsOf<Kernel>.size, shared_bytes,
                    &argument);
  return true;
}

// The same as those above, for a kernel that a module may have compiled.
template <class Kernel, class... Arguments>
void launch(const KernelModule& module, const Job& job, const Arguments&... arguments) {
  if (!launch_compiled<Kernel>(module, job, arguments...)) launch<Kernel>(job, arguments...);
}
template <class Kernel, class... Arguments>
void launch_on_gpu(const KernelModule& module, const Job& job, const Arguments&... arguments) {
  if (!launch_compiled<Kernel>(module, job, arguments...)) launch_on_gpu<Kernel>(job, arguments...);
}

/// Calls `function` with the Shape of one variable at cell centres, for its precision and axes.
template <class Function>
void with_shape(const Layout& layout, const Function& function) {
  with_real(layout.precision, [&]<class Real>(Real) {
    if (layout.dimensions == 1) function(Shape<Real, 1, 1, false>{});
    if (layout.dimensions == 2) function(Shape<Real, 1, 2, false>{});
    if (layout.dimensions == 3) function(Shape<Real, 1, 3, false>{});
  });
}

// The same as `launch`, for a kernel that is a template on the type of a real number.

template <template <class> class Kernel, class... Arguments>
void launch_in_precision(const Job& job, const Arguments&... arguments) {
  with_real(job.table.layout.precision,
            [&]<class Real>(Real) { launch<Kernel<Real>>(job, arguments...); });
}

template <template <class> class Kernel, class... Arguments>
void launch_in_precision(const KernelModule& module, const Job& job,
                         const Arguments&... arguments) {
  with_real(job.table.layout.precision,
            [&]<class Real>(Real) { launch<Kernel<Real>>(module, job, arguments...); });
}

/// Asks a module for such a kernel.
template <template <class> class Kernel>
void add_in_precision(KernelModule& module, Precision precision) {
  with_real(precision, [&]<class Real>(Real) { module.add<Kernel<Real>>(); });
}

}  // namespace dispatch
