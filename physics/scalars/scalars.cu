#include "physics/scalars/scalars.hpp"

#include "patches/halo/fill_halos.hpp"
#include "patches/halo/refine.hpp"
#include "patches/platform/launch.hpp"
#include "physics/scalars/advect.hpp"

namespace dispatch {
namespace {

/// A scalar is mirrored and prolonged just as the density is.
struct LikeDensity {
  static constexpr int kEnergy = -1;
  HOST_DEVICE static bool changes_sign(int /*variable*/, int /*axis*/, Boundary /*wall*/) {
    return false;
  }
};

/// Calls `function` with the Shape of one scalar.
template <class Function>
void with_shape(const Layout& layout, const Function& function) {
  with_real(layout.precision, [&]<class Real>(Real) {
    if (layout.dimensions == 1) function(Shape<Real, 1, 1, false>{});
    if (layout.dimensions == 2) function(Shape<Real, 1, 2, false>{});
    if (layout.dimensions == 3) function(Shape<Real, 1, 3, false>{});
  });
}

}  // namespace

void fill_scalar_halos(const Job& job) {
  for (int n = 0; n < job.table.layout.scalars; ++n) {
    with_shape(job.table.layout, [&]<class One>(One) {
      launch(job.stream, job.bunch.count,
             FillHalos<One, LikeDensity>{job.table.of_scalar(n), job.bunch});
    });
  }
}

void advect_scalars(const Job& job, double steepness) {
  if (job.table.layout.scalars == 0) return;
  with_shape(job.table.layout, [&]<class One>(One) {
    using Real = typename One::Real;
    const Tile tile = scalar_tile(job.table.layout);
    const int tiles = job.bunch.count * tile.per_patch(job.table.layout.patch);
    const auto advect = [&]<bool Records>() {
      launch(job.stream, tiles,
             AdvectScalars<Real, One::kDimensions, Records>{job.table, job.bunch, tile.nx, tile.ny,
                                                            static_cast<Real>(steepness)});
    };
    job.table.has_registers ? advect.template operator()<true>()
                            : advect.template operator()<false>();
  });
}

void refine_scalars(const Job& job, std::byte* const* child_slots) {
  for (int n = 0; n < job.table.layout.scalars; ++n) {
    with_shape(job.table.layout, [&]<class One>(One) {
      launch(job.stream, job.bunch.count,
             RefinePatches<One, LikeDensity>{job.table.of_scalar(n), job.bunch, child_slots});
    });
  }
}

}  // namespace dispatch
