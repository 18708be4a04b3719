// A whole package: drag towards rest, dv/dt = -v / stopping_time. docs/adding-a-solver.md explains.
#include "patches/platform/device_sums.hpp"
#include "physics/gas/stored_gas.hpp"
#include "physics/input/package_input.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/package.hpp"
#include "physics/package_settings.hpp"

namespace dispatch {
namespace {

/// The kinetic energy that the gas loses leaves the box.
template <class Real>
struct SlowDown {
  PatchTable table;
  Bunch bunch;
  double stopping_time;
  ExactSum* added;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    using namespace stored_gas;
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> state = table.start<Real>(record);
    const auto kept = static_cast<Real>(std::exp(-table.elapsed(record) / stopping_time));
    double change = 0;
    for_each_cell(table.layout.cells(), team, [&](const Int3& at) {
      const Conserved<Real> u = conserved<Real>(table.layout, state, at);
      for (int axis = 0; axis < 3; ++axis) state.at(kMomentum + axis, at) *= kept;
      state.at(kEnergy, at) += (kept * kept - 1) * Gas<Real>::kinetic_energy(u);
      change += static_cast<double>(state.at(kEnergy, at)) - u[kEnergy];
    });
    add_over_team<1>(team, {change}, table.cell_volume(record), added);
  }
};

class Drag final : public Package {
 public:
  Drag(double stopping_time, Device& device) : stopping_time_(stopping_time), added_(device, 1) {}

  Effect after_substep(const Job& job, bool /*ends_step*/) const override {
    launch_in_precision<SlowDown>(job, stopping_time_, added_.data());
    return Effect::changed;
  }
  Effect after_step(const WholeMesh& mesh, double /*time*/, double /*dt*/) override {
    energy_ += added_.collect(mesh.job.stream)[0];
    return Effect::none;
  }
  /// The drag is exact, but splitting it from the flow is not.
  double longest_step(const WholeMesh& /*mesh*/, double /*time*/) override {
    return stopping_time_ / 10;
  }
  std::vector<double> history(const Unconserved<double>& /*added*/) const override {
    return {energy_};
  }
  SavedValues saved() const override { return {{"energy", {energy_}}}; }
  bool resume(const SavedValues& values, bool /*same_physics*/) override {
    return read_saved(values, "energy", energy_);
  }

 private:
  double stopping_time_;
  DeviceSums added_;
  double energy_ = 0;
};

}  // namespace

struct DragSettings final : PackageSettings {
  double stopping_time = 0;

  std::string name() const override { return "drag"; }
  std::vector<std::string> history_columns() const override { return {"drag_energy"}; }
  std::unique_ptr<Package> make(const PackageSetup& setup) const override {
    return std::make_unique<Drag>(stopping_time, setup.device);
  }

  static std::shared_ptr<const PackageSettings> read(const input::PackageInput& file) {
    const input::Node* node = file.physics_section.find("stopping_time");
    if (node == nullptr) return nullptr;
    auto settings = std::make_shared<DragSettings>();
    settings->stopping_time = input::read_positive(*node, file.constants);
    return settings;
  }
};

template <>
PackageKind kind_of<DragSettings>() {
  return {"drag",
          {input::Key("physics.stopping_time", input::Type::number,
                      "The time in which drag slows the gas by a factor of e.")
               .in(dimension::kTime)
               .needing(Capability::adiabatic_gas)
               .on_restart(input::RestartRule::fixed_presence)},
          DragSettings::read};
}

}  // namespace dispatch
