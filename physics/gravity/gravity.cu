// An acceleration that the user's formulas give, and the forces of a rotating frame. The kick is
// also that of any attraction by gas or sinks, and the solver's predictor reads their sum.
#include "physics/gravity/coriolis.hpp"
#include "physics/gravity/corrections.hpp"
#include "physics/gravity/fields.hpp"
#include "physics/gravity/intake.hpp"
#include "physics/gravity/measures.hpp"
#include "physics/gravity/settings.hpp"
#include "physics/gravity/substep.hpp"
#include "physics/kernels/launch.hpp"

namespace dispatch {
namespace {

class Gravity final : public Package {
 public:
  Gravity(const GravitySettings& settings, const PackageSetup& setup)
      : module_(setup.compiler.module(
            {"physics/gravity/coriolis.hpp", "physics/gravity/corrections.hpp",
             "physics/gravity/measures.hpp", "physics/gravity/substep.hpp"})),
        formulas_(module_.load(settings.field())),
        has_formulas_(settings.field() != std::array<Formula, 3>{}),
        attracts_(setup.requests.attracts),
        attraction_{setup.requests.point_masses},
        adiabatic_(settings.does_work),
        rotation_(settings.rotation),
        intake_(setup, formulas_) {
    const Precision precision = setup.solver.precision;
    add_in_precision<FillAccelerations>(module_, precision);
    module_.add<MeasurePull>();
    if (rotates()) {
      add_in_precision<AddCoriolis>(module_, precision);
      add_in_precision<CentreCoriolis>(module_, precision);
    }
    if (setup.multirate) {
      add_in_precision<KickRefluxedMass>(module_, precision);
      add_in_precision<OffsetBlendHeating>(module_, precision);
      add_in_precision<WorkWithinParents>(module_, precision);
    }
    for (const Formula& component : settings.field()) {
      setup.requests.acceleration.push_back(component);
    }
    setup.requests.adds_to_acceleration = rotates() || attracts_;
    setup.requests.rotation = rotation_;
    CoupledFields& coupled = setup.requests.fields;
    coupled.acceleration = setup.fields.declare(acceleration_field(setup.domain));
    coupled.mass_flux = setup.fields.declare(mass_flux_field());
    fields_ = coupled;
    setup.fields.layout().tracks_crossings = adiabatic_;
  }

  void before_fluxes(const Job& job, const Fused& fused) const override {
    if (fused.accelerations) return;
    if (has_formulas_ || !attracts_) {
      launch_in_precision<FillAccelerations>(module_, job, formulas_, fields_.acceleration,
                                             attracts_);
    }
    if (rotates()) launch_in_precision<AddCoriolis>(module_, job, rotation_, fields_.acceleration);
  }
  Effect after_fluxes(const Job& job, const Fused& fused) const override {
    if (!fused.gravity) kick(job);
    if (rotates()) centre_coriolis(job);
    return fused.gravity ? Effect::none : Effect::changed;
  }

  void before_cutting_short(const Job& job) const override {
    if (adiabatic_) launch_in_precision<OffsetBlendHeating>(module_, job, formulas_, attraction_);
  }
  void before_reflux(const Job& job) const override {
    launch_in_precision<KickRefluxedMass>(module_, spread(job, 2 * job.table.layout.dimensions),
                                          formulas_, attraction_, adiabatic_);
  }
  void on_changed_level(const Job& job, int direction) const override {
    if (adiabatic_)
      launch_in_precision<WorkWithinParents>(module_, job, formulas_, attraction_, direction);
  }

  Foresight foresight() const override { return has_formulas_ ? Foresight::pull : Foresight::none; }
  bool varies_in_time() const override { return formulas_.graph->uses(Operation::time); }
  void foresee(const Job& job, const Solver& /*solver*/, double /*span*/) const override {
    launch<MeasurePull>(module_, job, formulas_);
  }

  double longest_step(const WholeMesh& /*mesh*/, double /*time*/) override {
    constexpr double kLargestAngle = 0.05;  // The phase of an epicycle then errs by under 1e-3.
    return kLargestAngle / std::hypot(rotation_[0], rotation_[1], rotation_[2]);
  }

  void inspect(const WholeMesh& mesh, const Inspection& run) override {
    intake_.inspect(mesh.job, run);
  }
  void preview(const WholeMesh& mesh, const Inspection& run) override {
    intake_.preview(mesh.job, run);
  }
  std::vector<double> history(const Unconserved<double>& added) const override {
    if (!adiabatic_) return {};
    return {added.gravity_energy_error, added.gravity_energy};
  }

 private:
  bool rotates() const { return rotation_ != Double3{}; }

  void centre_coriolis(const Job& job) const {
    if (!job.stream.is_gpu()) return centre_coriolis_on_cpu(job, rotation_);
    with_real(job.table.layout.precision, [&]<class Real>(Real) {
      launch_on_gpu<CentreCoriolis<Real>>(module_, job, rotation_);
    });
  }

  void kick(const Job& job) const {
    if (!job.stream.is_gpu()) return kick_on_cpu(job, fields_, adiabatic_);
    with_shape(job.table.layout, [&]<class One>(One) {
      launch_on_gpu<KickCells<typename One::Real, One::kDimensions>>(job, fields_, adiabatic_);
    });
  }

  KernelModule& module_;
  LoadedFormulas formulas_;
  bool has_formulas_, attracts_;
  Attraction attraction_;
  bool adiabatic_;
  Double3 rotation_;
  CoupledFields fields_;
  Intake intake_;
};

}  // namespace

std::unique_ptr<Package> GravitySettings::make(const PackageSetup& setup) const {
  return std::make_unique<Gravity>(*this, setup);
}

}  // namespace dispatch
