// Passive scalars, which are the same for every gas.
#include "physics/kernels/launch.hpp"
#include "physics/package.hpp"
#include "physics/scalars/advect.hpp"
#include "physics/scalars/fractions.hpp"
#include "physics/scalars/settings.hpp"
#include "physics/scalars/sweep.hpp"

namespace dispatch {
namespace {

class Scalars final : public Package {
 public:
  explicit Scalars(const PackageSetup& setup) : steepness_(setup.solver.steepness()) {
    Layout& layout = setup.fields.layout();
    layout.scalars =
        setup.fields.declare({"scalars", static_cast<int>(setup.solver.scalars.size())});
    layout.fractions = setup.solver.fractions << layout.scalars.first;
    CoupledFields& coupled = setup.requests.fields;
    coupled.mass_flux = setup.fields.declare(mass_flux_field());
    if (layout.fractions != 0) {
      coupled.slope_excess =
          setup.fields.declare({"slope_excess", layout.dimensions, Field::Kind::scratch,
                                Field::Centring::cells_and_halo});
    }
    fields_ = coupled;
  }

  void after_halos(const Job& job) const override {
    if (!job.table.multirate) return;
    with_shape(job.table.layout, [&]<class One>(One) { launch<BoundHaloScalars<One>>(job); });
  }
  void before_fluxes(const Job& job, const Fused& /*fused*/) const override {
    if (!fields_.slope_excess.exists()) return;
    with_shape(job.table.layout, [&]<class One>(One) {
      launch<BalanceFractions<One>>(job, fields_.slope_excess,
                                    static_cast<typename One::Real>(steepness_));
    });
  }
  Effect after_fluxes(const Job& job, const Fused& fused) const override {
    if (!job.stream.is_gpu()) {
      sweep_scalars(job, fields_, steepness_);
    } else if (fused.scalars < job.table.layout.scalars.components) {
      advect_on_gpu(job, job.table.layout.scalars.first + fused.scalars);
    }
    return Effect::none;
  }
  void after_prolongation(const Job& job, std::byte* const* child_slots) const override {
    with_shape(job.table.layout,
               [&]<class One>(One) { launch<BoundRefinedScalars<One>>(job, child_slots); });
  }

 private:
  void advect_on_gpu([[maybe_unused]] const Job& job, [[maybe_unused]] int first_variable) const {
#ifdef __CUDACC__
    with_shape(job.table.layout, [&]<class One>(One) {
      using Real = typename One::Real;
      const Tile tile = scalar_tile(job.table.layout);
      const auto advect = [&]<bool Records>() {
        launch_teams(job.stream, job.bunch.count * tile.per_patch(job.table.layout.patch),
                     AdvectScalars<Real, One::kDimensions, Records>{
                         job.table, job.bunch, fields_, first_variable, tile.nx, tile.ny,
                         static_cast<Real>(steepness_)});
      };
      job.table.has_registers ? advect.template operator()<true>()
                              : advect.template operator()<false>();
    });
#endif
  }

  double steepness_;
  CoupledFields fields_;
};

}  // namespace

std::unique_ptr<Package> ScalarSettings::make(const PackageSetup& setup) const {
  return std::make_unique<Scalars>(setup);
}

}  // namespace dispatch
