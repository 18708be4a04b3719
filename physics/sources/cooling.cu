#include "physics/sources/cooling.hpp"

#include "physics/gas/stored_gas.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/kernels/loaded_formula.hpp"
#include "physics/sources/cooling_curve.hpp"

namespace dispatch {
namespace {

using namespace stored_gas;

struct CoolingLaw {
  CoolingCurve curve;
  LoadedFormula heating, factor;
  Gas<double> gas;
  double floor;  ///< As thermal energy per unit mass.
};

/// One cell's gas, and what cooling and heating do to it.
template <class Real>
class Parcel {
 public:
  /// The formulas are taken at `time`.
  HOST_DEVICE Parcel(const CoolingLaw& law, const PatchTable& table, const PatchKey& key,
                     const Block<Real>& state, const Int3& at, double time)
      : law_(law),
        u_(conserved(table.layout, state, at)),
        ordered_(Gas<Real>::ordered_energy(u_)),
        internal_(u_[kEnergy] - ordered_),
        terms_{law.heating.first.value, law.factor.first.value} {
    if (!law.heating.is(Operation::constant) || !law.factor.is(Operation::constant)) {
      terms_ = heating_and_factor(law, table, key, state, at, time);
    }
    if (table.layout.auxiliaries == 0) return;
    // Where the two differ by no more than rounding, the carried one has kept more digits.
    const double carried = state.at(table.layout.first_auxiliary(), at);
    if (abs(carried - internal_) < 2 * Gas<Real>::least_heat(ordered_)) internal_ = carried;
  }

  HOST_DEVICE const Conserved<Real>& gas() const { return u_; }
  HOST_DEVICE double internal_energy() const { return internal_; }
  HOST_DEVICE bool is_heated() const { return terms_[0] > 0; }

  /// The change of the internal energy.
  HOST_DEVICE double change_over(double dt) const {
    const double at_floor = u_[kDensity] * law_.floor;
    const double temperature = internal_ / at_floor;
    if (!(temperature > 0)) return 0;
    const double reached =
        law_.curve.evolve(temperature, terms_[0], terms_[1] * u_[kDensity], dt / law_.floor);
    return (reached - temperature) * at_floor;
  }

  /// The total energy after that change, as it can be stored.
  HOST_DEVICE Real energy_after(double change) const {
    const auto after = static_cast<Real>(u_[kEnergy] + change);
    const Real least = min(u_[kEnergy], ordered_ + Gas<Real>::least_heat(ordered_));
    return after < least ? least : after;
  }

 private:
  OUT_OF_LINE static std::array<double, 2> heating_and_factor(const CoolingLaw& law,
                                                              const PatchTable& table,
                                                              const PatchKey& key,
                                                              const Block<Real>& state,
                                                              const Int3& at, double time) {
    const Layout& layout = table.layout;
    FormulaPoint point = point_in(table.domain, key, centre_of(at), time);
    point.state[kDensity] = state.at(kDensity, at);
    for (int n = 1; n < layout.variables && n < kMaxStateVariables; ++n) {
      const bool is_field = n > kEnergy && n < layout.first_scalar();
      point.state[n] = layout.at_centre(state, n, at) / (is_field ? 1 : point.state[kDensity]);
    }
    return {law.heating(point), law.factor(point)};
  }

  const CoolingLaw& law_;
  Conserved<Real> u_;
  Real ordered_;
  double internal_;
  std::array<double, 2> terms_;
};

template <class Real>
struct Cool {
  PatchTable table;
  Bunch bunch;
  CoolingLaw law;
  ExactSum* sums;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> state = table.start<Real>(record);
    const double dt = table.elapsed(record);
    State<double, kCoolingSums> own{};
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      const Parcel<Real> parcel(law, table, record.key, state, at, table.tick->time - dt / 2);
      const double change = parcel.change_over(dt);
      if (change == 0) return;
      const Real after = parcel.energy_after(change);
      state.at(kEnergy, at) = after;
      if (table.layout.auxiliaries > 0) {
        state.at(table.layout.first_auxiliary(), at) =
            static_cast<Real>(parcel.internal_energy() + change);
      }
      const double stored = static_cast<double>(after) - parcel.gas()[kEnergy];
      own = own + State<double, kCoolingSums>{stored, stored == 0 ? abs(change) : 0};
    });
    add_over_team(team, own, table.domain.cell_volume(record.key.level), sums);
  }
};

template <class Real>
struct ForeseeHeating {
  PatchTable table;
  Bunch bunch;
  CoolingLaw law;
  double span;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    const Block<Real> state = table.start<Real>(record);
    double gain = 0;
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      const Parcel<Real> parcel(law, table, record.key, state, at, table.tick->time);
      const double change = parcel.is_heated() ? parcel.change_over(span) : 0;
      if (!(change > 0)) return;
      auto w = in_double(parcel.gas());
      const auto speed = [&](double internal_energy) {
        w[1] = 0;
        w[kEnergy] = law.gas.gamma_less_one * internal_energy;
        return law.gas.signal_speed(w, 0.0);
      };
      gain = max(gain, speed(parcel.internal_energy() + change) - speed(parcel.internal_energy()));
    });
    double cells_per_length = 0;
    for (int axis = 0; axis < table.layout.dimensions; ++axis) {
      cells_per_length += table.inverse_dx(record, axis);
    }
    gain = team.max(gain);
    if (team.lane == 0) table.rates[patch] = gain * cells_per_length;
  }
};

class Cooling final : public SourceTerm {
 public:
  Cooling(const CoolingSettings& cooling, const SolverSetup& setup, ExactSum* sums)
      : load_(setup.device),
        losses_(setup.device, cooling.losses.size()),
        law_{CoolingCurve(losses_.data()), load_(cooling.heating), load_(cooling.factor),
             Gas<double>(setup.settings.parameters.at("gamma")),
             cooling.floor / (setup.settings.parameters.at("gamma") - 1)},
        sums_(sums),
        heats_(cooling.heating != Formula{}),
        varies_(cooling.heating.uses(Operation::time) || cooling.factor.uses(Operation::time)) {
    const Stream stream(setup.device);
    losses_.upload(cooling.losses, stream);
    stream.synchronise();
  }

  void apply(const Job& job) const override { launch_in_precision<Cool>(job, law_, sums_); }

  Forecast forecast() const override { return heats_ ? Forecast::gains : Forecast::none; }
  bool varies_in_time() const override { return varies_; }
  void foresee(const Job& job, const Solver& /*solver*/, double span) const override {
    launch_in_precision<ForeseeHeating>(job, law_, span);
  }

 private:
  FormulaLoader load_;
  Buffer<double> losses_;
  CoolingLaw law_;
  ExactSum* sums_;
  bool heats_, varies_;
};

}  // namespace

std::unique_ptr<SourceTerm> make_cooling(const CoolingSettings& cooling, const SolverSetup& setup,
                                         ExactSum* sums) {
  return std::make_unique<Cooling>(cooling, setup, sums);
}

}  // namespace dispatch
