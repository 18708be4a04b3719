// Records what crosses the sides of the box, and makes `diode` and `hydrostatic` sides of outflows.
#include "physics/kernels/launch.hpp"
#include "physics/open_sides/kernels.hpp"
#include "physics/open_sides/settings.hpp"
#include "physics/package.hpp"

namespace dispatch {
namespace {

bool has_side(const Domain& domain, Boundary kind) {
  return std::ranges::any_of(
      domain.boundary, [&](const auto& sides) { return sides[0] == kind || sides[1] == kind; });
}

class OpenSides final : public Package {
 public:
  OpenSides(const OpenSideSettings& settings, const PackageSetup& setup)
      : settings_(settings),
        module_(setup.compiler.module({"physics/open_sides/kernels.hpp"})),
        has_diodes_(has_side(setup.domain, Boundary::diode)),
        shapes_halos_(has_diodes_ || has_side(setup.domain, Boundary::hydrostatic)) {
    if (!shapes_halos_) return;
    law_ = GasLaw::of(setup.solver);
    attraction_ = {setup.requests.point_masses};
    std::vector<Formula> gravity(3);
    if (has_side(setup.domain, Boundary::hydrostatic))
      std::ranges::copy(setup.requests.acceleration, gravity.begin());
    gravity_ = module_.load(gravity);
    add_in_precision<ShapeHalos>(module_, setup.solver.precision);
    if (!has_diodes_) return;
    for (int side = 0; side < 6; ++side) {
      const std::optional<Inflow>& inflow = setup.surroundings.inflows[side / 2][side % 2];
      inflows_[side] = module_.load(std::array{inflow ? inflow->where : Formula{}});
    }
    add_in_precision<CloseDiodes>(module_, setup.solver.precision);
  }

  void after_halos(const Job& job) const override {
    if (shapes_halos_ && job.bunch.at_walls)
      launch_in_precision<ShapeHalos>(module_, job, law_, gravity_, attraction_);
  }
  Effect after_fluxes(const Job& job, const Fused& /*fused*/) const override {
    after_flux_correction(job);
    return Effect::none;
  }
  void after_flux_correction(const Job& job) const override {
    if (has_diodes_ && job.bunch.at_walls)
      launch_in_precision<CloseDiodes>(module_, job, law_, inflows_);
  }
  Effect after_substep(const Job& job, bool /*ends_step*/) const override {
    if (job.bunch.at_walls)
      launch_in_precision<TallyCrossings>(job, settings_.mass, settings_.energy);
    return Effect::none;
  }

  std::vector<double> history(const Unconserved<double>& added) const override {
    std::vector<double> values;
    if (settings_.mass >= 0) values.push_back(added.boundary_mass);
    if (settings_.energy >= 0) values.push_back(added.boundary_energy);
    return values;
  }

 private:
  const OpenSideSettings& settings_;
  KernelModule& module_;
  bool has_diodes_, shapes_halos_;
  GasLaw law_;
  LoadedFormulas gravity_;
  Attraction attraction_;
  std::array<LoadedFormulas, 6> inflows_{};
};

}  // namespace

std::unique_ptr<Package> OpenSideSettings::make(const PackageSetup& setup) const {
  return std::make_unique<OpenSides>(*this, setup);
}

}  // namespace dispatch
