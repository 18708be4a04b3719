#include "physics/sources/cooling.hpp"

#include "patches/platform/launch.hpp"
#include "physics/kernels/loaded_formula.hpp"
#include "physics/sources/cooling_curve.hpp"
#include "physics/sources/stored_gas.hpp"

namespace dispatch {
namespace {

using namespace stored_gas;

struct CoolingLaw {
  CoolingCurve curve;
  LoadedFormula heating, factor;
  double gamma;
  double floor;  ///< As thermal energy per unit mass.
  bool dual_energy;
};

template <class Real>
struct Cool {
  PatchTable table;
  Bunch bunch;
  CoolingLaw law;
  ExactSum* added;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> state = table.start<Real>(record);
    const double dt = table.elapsed(record);
    const bool varies = !law.heating.is(Operation::constant) || !law.factor.is(Operation::constant);
    double gain = 0;
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      std::array<double, 2> terms{law.heating.first.value, law.factor.first.value};
      if (varies) terms = heating_and_factor(record.key, state, at, table.tick->time - dt / 2);
      gain += cool(state, at, terms[0], terms[1], dt);
    });
    gain = team.sum(gain) * table.domain.cell_volume(record.key.level);
    if (team.lane == 0 && gain != 0) added->add_atomically(gain);
  }

 private:
  /// Returns the change of the stored energy.
  HOST_DEVICE double cool(const Block<Real>& state, const Int3& at, double heating, double factor,
                          double dt) const {
    const double density = state.at(kDensity, at);
    const Real before = state.at(kEnergy, at);
    const Real ordered = kinetic_energy(state, at) + magnetic_energy(table.layout, state, at);
    const double heat_per_entropy =
        law.dual_energy ? std::pow(density, law.gamma - 1) / (law.gamma - 1) : 0;
    Real& entropy = state.at(table.layout.variables - 1, at);
    double thermal = before - ordered;
    if (law.dual_energy) {
      // Where the two differ by no more than rounding, the entropy has kept more digits.
      const double carried = entropy * heat_per_entropy;
      if (abs(carried - thermal) < 4.0 * (least_energy(ordered) - ordered)) thermal = carried;
    }
    const double at_floor = density * law.floor;
    const double temperature = thermal / at_floor;
    if (!(temperature > 0)) return 0;
    const double reached = law.curve.evolve(temperature, heating, factor * density, dt / law.floor);
    if (reached == temperature) return 0;

    auto after = static_cast<Real>(before + (reached - temperature) * at_floor);
    const Real least = min(before, least_energy(ordered));
    if (after < least) after = least;
    state.at(kEnergy, at) = after;
    if (law.dual_energy) entropy = static_cast<Real>(reached * at_floor / heat_per_entropy);
    return static_cast<double>(after) - before;
  }

  OUT_OF_LINE std::array<double, 2> heating_and_factor(const PatchKey& key,
                                                       const Block<Real>& state, const Int3& at,
                                                       double time) const {
    const Layout& layout = table.layout;
    FormulaPoint point = point_in(table.domain, key, centre_of(at), time);
    point.state[kDensity] = state.at(kDensity, at);
    for (int n = 1; n < layout.variables && n < kMaxStateVariables; ++n) {
      point.state[n] = n > kEnergy && n < layout.first_scalar()
                           ? field(layout, state, at, n - layout.face_variable(0))
                           : state.at(n, at) / point.state[kDensity];
    }
    return {law.heating(point), law.factor(point)};
  }
};

class Cooling final : public SourceTerm {
 public:
  Cooling(const CoolingSettings& cooling, const SolverSetup& setup, ExactSum* added)
      : load_(setup.device),
        losses_(setup.device, cooling.losses.size()),
        law_{CoolingCurve(losses_.data()),
             load_(cooling.heating),
             load_(cooling.factor),
             setup.settings.parameters.at("gamma"),
             cooling.floor / (setup.settings.parameters.at("gamma") - 1),
             setup.settings.dual_energy},
        added_(added) {
    const Stream stream(setup.device);
    losses_.upload(cooling.losses, stream);
    stream.synchronise();
  }

  void apply(const Job& job) const override {
    with_real(job.table.layout.precision, [&](auto zero) {
      launch(job.stream, job.bunch.count, Cool<decltype(zero)>{job.table, job.bunch, law_, added_});
    });
  }

 private:
  FormulaLoader load_;
  Buffer<double> losses_;
  CoolingLaw law_;
  ExactSum* added_;
};

}  // namespace

std::unique_ptr<SourceTerm> make_cooling(const CoolingSettings& cooling, const SolverSetup& setup,
                                         ExactSum* added) {
  return std::make_unique<Cooling>(cooling, setup, added);
}

}  // namespace dispatch
