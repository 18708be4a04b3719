#include "patches/halo/fill_halos.hpp"
#include "patches/halo/refine.hpp"
#include "physics/kernels/carried.hpp"
#include "physics/kernels/launch.hpp"

namespace dispatch {
namespace {

/// Each is mirrored and prolonged just as the density is.
struct LikeDensity {
  static constexpr int kEnergy = -1;
  HOST_DEVICE static bool changes_sign(int /*variable*/, int /*axis*/, Boundary /*wall*/) {
    return false;
  }
};

template <template <class, class> class Kernel, class... Arguments>
void launch_for_each_variable(const Job& job, const Arguments&... arguments) {
  const Layout& layout = job.table.layout;
  for (int n = layout.solved(); n < layout.variables; ++n) {
    const PatchTable table = job.table.of_variable(n);
    with_shape(layout, [&]<class One>(One) {
      launch<Kernel<One, LikeDensity>>({job.stream, table, job.bunch}, arguments...);
    });
  }
}

}  // namespace

void fill_carried_halos(const Job& job) { launch_for_each_variable<FillHalos>(spread_halos(job)); }

void refine_carried(const Job& job, std::byte* const* child_slots) {
  launch_for_each_variable<RefinePatches>(job, child_slots);
}

}  // namespace dispatch
