#include "physics/scalars/scalars.hpp"

#include "patches/halo/fill_halos.hpp"
#include "patches/halo/refine.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/scalars/advect.hpp"
#include "physics/scalars/fractions.hpp"

namespace dispatch {
namespace {

/// A scalar is mirrored and prolonged just as the density is.
struct LikeDensity {
  static constexpr int kEnergy = -1;
  HOST_DEVICE static bool changes_sign(int /*variable*/, int /*axis*/, Boundary /*wall*/) {
    return false;
  }
};

bool has_passive_scalars(const Job& job) {
  return job.table.layout.scalars > job.table.layout.auxiliaries;
}

}  // namespace

void fill_scalar_halos(const Job& job) {
  for (int n = 0; n < job.table.layout.scalars; ++n) {
    with_shape(job.table.layout, [&]<class One>(One) {
      launch(job.stream, job.bunch.count,
             FillHalos<One, LikeDensity>{job.table.of_scalar(n), job.bunch});
    });
  }
  if (has_passive_scalars(job) && job.table.has_registers) {
    launch_in_precision<BoundHaloScalars>(job);
  }
}

void balance_fractions(const Job& job, double steepness) {
  if (job.table.layout.fractions == 0) return;
  with_shape(job.table.layout, [&]<class One>(One) {
    launch<BalanceFractions<One>>(job, static_cast<typename One::Real>(steepness));
  });
}

void advect_scalars(const Job& job, double steepness) {
  if (!has_passive_scalars(job)) return;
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
  if (has_passive_scalars(job)) launch_in_precision<BoundRefinedScalars>(job, child_slots);
}

}  // namespace dispatch
