#include "physics/sources/cooling.hpp"

#include "physics/kernels/launch.hpp"
#include "physics/kernels/loaded_formula.hpp"
#include "physics/sources/cooling_curve.hpp"
#include "physics/sources/stored_gas.hpp"

namespace dispatch {
namespace {

using namespace stored_gas;

struct CoolingLaw {
  CoolingCurve curve;
  LoadedFormula heating, factor;
  Gas<double> gas;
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
    add_over_team<1>(team, {gain}, table.domain.cell_volume(record.key.level), added);
  }

 private:
  /// Returns the change of the stored energy.
  HOST_DEVICE double cool(const Block<Real>& state, const Int3& at, double heating, double factor,
                          double dt) const {
    const auto u = conserved(table.layout, state, at);
    const double density = u[kDensity];
    const Real before = u[kEnergy];
    const Real ordered = Gas<Real>::ordered_energy(u);
    const double heat_per_entropy = law.dual_energy ? law.gas.heat(density, 1) : 0;
    Real& entropy = state.at(table.layout.variables - 1, at);
    double thermal = before - ordered;
    if (law.dual_energy) {
      // Where the two differ by no more than rounding, the entropy has kept more digits.
      const double carried = entropy * heat_per_entropy;
      if (abs(carried - thermal) < 2 * Gas<Real>::least_heat(ordered)) thermal = carried;
    }
    const double at_floor = density * law.floor;
    const double temperature = thermal / at_floor;
    if (!(temperature > 0)) return 0;
    const double reached = law.curve.evolve(temperature, heating, factor * density, dt / law.floor);
    if (reached == temperature) return 0;

    auto after = static_cast<Real>(before + (reached - temperature) * at_floor);
    const Real least = min(before, ordered + Gas<Real>::least_heat(ordered));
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
      const bool is_field = n > kEnergy && n < layout.first_scalar();
      point.state[n] = layout.at_centre(state, n, at) / (is_field ? 1 : point.state[kDensity]);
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
             Gas<double>(setup.settings.parameters.at("gamma")),
             cooling.floor / (setup.settings.parameters.at("gamma") - 1),
             setup.settings.dual_energy},
        added_(added) {
    const Stream stream(setup.device);
    losses_.upload(cooling.losses, stream);
    stream.synchronise();
  }

  void apply(const Job& job) const override {
    with_real(job.table.layout.precision,
              [&](auto zero) { launch<Cool<decltype(zero)>>(job, law_, added_); });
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
