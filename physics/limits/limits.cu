// Keeps voids from setting the step.
#include "physics/kernels/launch.hpp"
#include "physics/limits/kernels.hpp"
#include "physics/limits/settings.hpp"
#include "physics/package.hpp"

namespace dispatch {
namespace {

class Limits final : public Package {
 public:
  Limits(const LimitSettings& settings, const PackageSetup& setup)
      : settings_(settings),
        module_(setup.compiler.module({"physics/limits/kernels.hpp"})),
        law_(GasLaw::of(setup.solver)) {
    add_in_precision<ApplyLimits>(module_, setup.solver.precision);
  }

  Effect after_substep(const Job& job, bool ends_step) const override {
    if (job.stream.is_gpu()) {
      with_real(job.table.layout.precision, [&]<class Real>(Real) {
        launch_on_gpu<ApplyLimits<Real>>(module_, job, law_,
                                         static_cast<Real>(settings_.least_density),
                                         static_cast<Real>(settings_.largest_speed), ends_step);
      });
    } else {
      limit_on_cpu(job, law_, settings_, ends_step);
    }
    return Effect::changed_and_measured;
  }

 private:
  const LimitSettings& settings_;
  KernelModule& module_;
  GasLaw law_;
};

}  // namespace

std::unique_ptr<Package> LimitSettings::make(const PackageSetup& setup) const {
  return std::make_unique<Limits>(*this, setup);
}

}  // namespace dispatch
