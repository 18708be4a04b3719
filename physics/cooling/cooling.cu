#include "patches/platform/poll.hpp"
#include "physics/cooling/curve_table.hpp"
#include "physics/cooling/kernels.hpp"
#include "physics/cooling/lost_cooling.hpp"
#include "physics/cooling/settings.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/package.hpp"

namespace dispatch {
namespace {

class Cooling final : public Package {
 public:
  Cooling(const CoolingSettings& settings, const PackageSetup& setup)
      : module_(setup.compiler.module({"physics/cooling/kernels.hpp"})),
        precision_(setup.solver.precision),
        table_(setup.device, CoolingCurve::kTableSize),
        law_{CoolingCurve(table_.data()),
             module_.load(std::array{settings.heating, settings.factor}),
             setup.solver.parameters.at("gamma"),
             settings.floor / (setup.solver.parameters.at("gamma") - 1)},
        tally_(setup.device, 1),
        heats_(settings.heating != Formula{}) {
    with_real(precision_, [&]<class Real>(Real) { module_.add<Cool<Real>>(); });
    if (heats_) add_in_precision<ForeseeHeating>(module_, precision_);
    const Stream stream(setup.device);
    table_.upload(cooling_table(settings.losses), stream);
    stream.clear(tally_.data(), sizeof(CoolingTally));
    stream.synchronise();
  }

  Effect after_substep(const Job& job, bool ends_step) const override {
    if (job.stream.is_gpu()) {
      with_real(precision_, [&]<class Real>(Real) {
        launch<Cool<Real>>(module_, job, law_, stored_gas::Gas<Real>(law_.gamma), tally_.data(),
                           ends_step);
      });
    } else {
      cool_on_cpu(job, law_, tally_.data(), ends_step);
    }
    return Effect::changed_and_measured;
  }

  // The sums are rounded at every step, so that they do not depend on where a run is restarted.
  Effect after_step(const WholeMesh& mesh, double /*time*/, double /*dt*/) override {
    CoolingTally tally;
    tally_.download({&tally, 1}, mesh.job.stream);
    mesh.job.stream.clear(tally_.data(), sizeof tally);
    Poll().sum(tally.added).sum(tally.lost_to_rounding).largest(tally.fastest_growth).take();
    energy_ += tally.added.value();
    lost_ += tally.lost_to_rounding.value();
    if (heats_ && !varies_in_time()) growth_ = tally.fastest_growth;
    return Effect::none;
  }

  Foresight foresight() const override { return heats_ ? Foresight::gains : Foresight::none; }
  bool varies_in_time() const override { return law_.terms.graph->uses(Operation::time); }
  void foresee(const Job& job, const Solver& /*solver*/, double span) const override {
    launch_in_precision<ForeseeHeating>(module_, job, law_, span);
  }
  double fastest_growth() const override { return growth_; }

  void inspect(const WholeMesh& /*mesh*/, const Inspection& run) override {
    inspect_lost_cooling(lost_, precision_, run);
  }
  std::vector<double> history(const Unconserved<double>& /*added*/) const override {
    return {energy_};
  }

  SavedValues saved() const override {
    SavedValues values{{"energy", {energy_}}};
    if (std::isfinite(growth_)) values["fastest_growth"] = {growth_};
    return values;
  }
  bool resume(const SavedValues& values, bool same_physics) override {
    if (same_physics) read_saved(values, "fastest_growth", growth_);
    return read_saved(values, "energy", energy_) && growth_ >= 0;
  }

 private:
  KernelModule& module_;
  Precision precision_;
  Buffer<double> table_;
  CoolingLaw law_;
  Buffer<CoolingTally> tally_;
  bool heats_;
  double energy_ = 0;
  double lost_ = 0;  ///< To rounding, since the set-up.
  double growth_ = std::numeric_limits<double>::infinity();
};

}  // namespace

std::unique_ptr<Package> CoolingSettings::make(const PackageSetup& setup) const {
  return std::make_unique<Cooling>(*this, setup);
}

}  // namespace dispatch
