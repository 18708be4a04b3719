// Where the internal energy is a small part of the total, it is lost in the errors of the rest.
// There the pressure comes from a field that carries the internal energy by an equation of its own
// (Bryan et al. 1995). Elsewhere that follows the total energy, which alone gets shocks right.
#include "physics/dual_energy/kernels.hpp"
#include "physics/dual_energy/settings.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/package.hpp"

namespace dispatch {
namespace {

using namespace stored_gas;

/// Gives each cell in the halo slabs the internal energy that it carries. A mean of finer cells
/// would count the differences of their velocities too.
template <class Real>
struct MatchHaloEnergies {
  PatchTable table;
  Bunch bunch;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const Layout& layout = table.layout;
    const int patch = bunch.patches[item];
    unsigned directions = team.vote(kDirections, [&](int direction) {
      // A mirror image must match its original, or the wall would leak.
      return std::abs(direction - kSelf) <= direction_reach(layout.dimensions) &&
             !table.reads_in_place(patch, table.halo_source(patch, direction));
    });
    for (Team turn = team; directions != 0; directions &= directions - 1) {
      const int direction = lowest_bit(directions);
      const Block<Real> halo = table.halo_slab<Real>(bunch.first_scratch + item, direction);
      const Box box = layout.halo_box(direction);
      for_each_cell(box, turn, [&](const Int3& at) {
        halo.at(kEnergy, at) =
            total_with(Gas<Real>::kinetic_and_magnetic_energy(conserved<Real>(layout, halo, at)),
                       halo.at(layout.internal_energy.first, at));
      });
      turn = turn.after(box.count());
    }
  }
};

/// Checkpoint format 1 holds pressure / density^(gamma - 1) in place of the internal energy.
template <class Real>
struct ConvertEntropy {
  PatchTable table;
  Bunch bunch;
  double gamma;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const Block<Real> state = table.start<Real>(table.records[bunch.patches[item]]);
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      Real& carried = state.at(table.layout.internal_energy.first, at);
      const double density = state.at(kDensity, at);
      carried = static_cast<Real>(carried * std::pow(density, gamma - 1) / (gamma - 1));
    });
  }
};

class DualEnergy final : public Package {
 public:
  explicit DualEnergy(const PackageSetup& setup) : gamma_(setup.solver.parameters.at("gamma")) {
    FieldList& fields = setup.fields;
    fields.layout().internal_energy = fields.declare({"internal_energy"});
    const auto on_faces = [&](const char* name) {
      return fields.declare({name, 1, Field::Kind::scratch, Field::Centring::faces});
    };
    CoupledFields& coupled = setup.requests.fields;
    coupled.face_velocity = on_faces("face_velocity");
    coupled.face_pressure = on_faces("face_pressure");
    if (setup.multirate) {
      coupled.warm = fields.declare({"warm", 1, Field::Kind::cached, Field::Centring::cells, 1});
    }
    fields_ = coupled;
  }

  void after_halos(const Job& job) const override {
    if (job.table.multirate) launch_in_precision<MatchHaloEnergies>(job);
  }
  Effect after_fluxes(const Job& job, const Fused& fused) const override {
    if (fused.dual_energy) return Effect::none;
    advance(job);
    reconcile(job, Change::substep);
    return Effect::changed;
  }
  void after_flux_correction(const Job& job) const override {
    reconcile(job, Change::flux_correction);
  }
  void after_reflux(const Job& job) const override { reconcile(job, Change::reflux); }
  void after_regrid(const Job& job) const override { reconcile(job, Change::regrid); }
  void upgrade(const Job& job, int format) const override {
    if (format == 1) launch_in_precision<ConvertEntropy>(job, gamma_);
  }

 private:
  void advance(const Job& job) const {
    if (!job.stream.is_gpu()) return advance_internal_energy_on_cpu(job, fields_, gamma_);
    with_shape(job.table.layout, [&]<class One>(One) {
      using Real = typename One::Real;
      launch_on_gpu<AdvanceInternalEnergy<Real, One::kDimensions>>(job, fields_, Gas<Real>(gamma_));
    });
  }
  void reconcile(const Job& job, Change change) const {
    if (!job.stream.is_gpu()) return reconcile_energies_on_cpu(job, fields_, change);
    with_shape(job.table.layout, [&]<class One>(One) {
      launch_on_gpu<ReconcileEnergies<typename One::Real, One::kDimensions>>(job, fields_, change);
    });
  }

  double gamma_;
  CoupledFields fields_;
};

}  // namespace

std::unique_ptr<Package> DualEnergySettings::make(const PackageSetup& setup) const {
  return std::make_unique<DualEnergy>(setup);
}

}  // namespace dispatch
