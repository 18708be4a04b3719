// Include it from .cu files only.
#pragma once

#include "patches/platform/launch.hpp"
#include "physics/solver.hpp"

namespace dispatch {

/// Gives each patch of a job to a team of `Kernel{table, bunch, arguments...}`.
template <class Kernel, class... Arguments>
void launch(const Job& job, const Arguments&... arguments) {
  launch(job.stream, job.bunch.count, Kernel{job.table, job.bunch, arguments...});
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

/// The same as `launch`, for a kernel that is a template on the type of a real number.
template <template <class> class Kernel, class... Arguments>
void launch_in_precision(const Job& job, const Arguments&... arguments) {
  with_real(job.table.layout.precision,
            [&]<class Real>(Real) { launch<Kernel<Real>>(job, arguments...); });
}

}  // namespace dispatch
