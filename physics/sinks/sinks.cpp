// Sink particles. The device finds their forces on the gas and what they take from it, and after
// each tick the host moves them.
#include <fmt/format.h>

#include <numbers>

#include "physics/gravity/fields.hpp"
#include "physics/sinks/accretion.hpp"
#include "physics/sinks/creation.hpp"
#include "physics/sinks/forces.hpp"
#include "physics/sinks/kernels.hpp"
#include "physics/sinks/mirror.hpp"
#include "physics/sinks/zones.hpp"

namespace dispatch::sinks {
namespace {

double widest_cell(const Domain& domain, int level) {
  return std::max(
      {domain.cell_size(0, level), domain.cell_size(1, level), domain.cell_size(2, level)});
}

/// The density of the Larson-Penston flow at `distance` from its centre. Sinks form at that of half
/// a cell (Gong & Ostriker 2013), and leave that of their radius, at which the Jeans length has
/// five cells.
Threshold threshold_for(const SinkSettings& settings, double distance) {
  return {settings.density,
          8.86 / (4 * std::numbers::pi * settings.gravity.constant * square(distance))};
}

/// The one list of what a checkpoint holds of a body.
template <class Self, class Visit>
void for_each_value(Self& body, const Visit& visit) {
  visit(body.mass);
  visit(body.birth_time);
  for (auto* vector : {&body.position, &body.velocity, &body.spin}) {
    for (auto& value : vector->values) visit(value);
  }
}

class SinkPackage final : public Package {
 public:
  SinkPackage(const SinkSettings& settings, const PackageSetup& setup)
      : settings_(settings),
        requests_(setup.requests),
        levels_(setup.levels),
        radius_(kSinkRadius * widest_cell(setup.domain, levels_)),
        law_(GasLaw::of(setup.solver)),
        to_form_(threshold_for(settings, widest_cell(setup.domain, levels_) / 2)),
        to_leave_(threshold_for(settings, radius_)),
        accelerations_(setup.fields.declare(acceleration_field(setup.domain))),
        swarm_(settings, radius_),
        mirror_(setup.device, swarm_, settings.gravity.constant, radius_) {
    setup.requests.attracts = true;
    setup.requests.point_masses = &mirror_.sinks()->masses;
  }

  void before_fluxes(const Job& job, const Fused& /*fused*/) const override {
    launch<PullGas>(job, 8, accelerations_, settings_.gravity.gas_attracts,
                    seam_axes(job.table.domain));
  }
  Effect after_fluxes(const Job& job, const Fused& /*fused*/) const override {
    if (!settings_.gravity.gas_attracts) return Effect::none;
    launch<PullSinks>(job, 8, settings_.gravity.constant, mirror_.pull_counts());
    launch<FindCollapse>(job, 1, law_, to_form_, levels_, mirror_.reports());
    return Effect::none;
  }
  Effect after_substep(const Job& job, bool ends_step) const override {
    // Only the Alfven speed rises as gas is taken away.
    const bool measures = ends_step && job.table.layout.staggered;
    if (!swarm_.bodies.empty())
      launch<Accrete>(job, 1, law_, to_leave_, mirror_.reports(), measures);
    return measures ? Effect::changed_and_measured_in_part : Effect::none;
  }

  bool has_least_rates() const override { return !swarm_.bodies.empty(); }
  void write_least_rates(const Job& job, double cfl) const override {
    kernels_.launch(job.stream, job.bunch.count,
                    LeastRates{job.table, job.bunch, mirror_.sinks(), cfl});
  }
  void flag_ahead(const Mesh& mesh, double horizon, std::span<Flags> flags) const override {
    flag_zones(swarm_, mesh, levels_, horizon, flags);
  }
  double explained_speed(double /*time*/) const override {
    double heaviest = 0;
    for (const Body& body : swarm_.bodies) heaviest = std::max(heaviest, body.mass);
    return std::sqrt(2 * settings_.gravity.constant * heaviest / radius_);
  }

  void before_step(const WholeMesh& mesh, double /*time*/, double dt) override {
    mirror_.prepare(mesh, dt);
    mirror_.publish(swarm_, mesh.job.stream);
    ticks_ = 0;
  }
  void between_ticks(const WholeMesh& mesh, int /*ticks*/) override {
    end_tick(mesh, mesh.fields.time());
    mirror_.publish(swarm_, mesh.job.stream);
  }
  Effect after_step(const WholeMesh& mesh, double time, double /*dt*/) override {
    end_tick(mesh, time);
    return Effect::none;
  }
  void settle(const WholeMesh& mesh, Occasion occasion) override {
    const Vector boost = frame_velocity(mesh.job.stream) - frame_velocity_;
    frame_velocity_ = frame_velocity_ + boost;
    if (occasion == Occasion::step) {
      for (Body& body : swarm_.bodies) body.velocity = body.velocity - boost;
    }
    swarm_.time = mesh.fields.time();
    mirror_.publish(swarm_, mesh.job.stream);
  }

  void inspect(const WholeMesh& /*mesh*/, const Inspection& run) override {
    if (!is_full_) return;
    run.warn("sinks", fmt::format("there are {} sinks, which is the most there can be. Gas that "
                                  "collapses by t = {:.6g} forms no more, and is not resolved.",
                                  kMostSinks, run.time));
  }
  std::vector<double> history(const Unconserved<double>& /*added*/) const override {
    const std::vector<Particle> all = particles();
    double mass = 0;
    for (const Particle& sink : all) mass += sink.mass;
    return {static_cast<double>(all.size()), mass, energy_};
  }
  std::vector<Particle> particles() const override {
    std::vector<Particle> all;
    for (const Body& body : swarm_.bodies) {
      if (body.id == 0) continue;
      all.push_back({body.id, body.mass, body.position.values, body.velocity.values,
                     body.spin.values, body.birth_time});
    }
    return all;
  }

  SavedValues saved() const override {
    SavedValues values{{"next_id", {static_cast<double>(swarm_.next_id)}},
                       {"energy", {energy_}},
                       {"ids", {}},
                       {"bodies", {}}};
    for (const Body& body : swarm_.bodies) {
      values["ids"].push_back(static_cast<double>(body.id));
      for_each_value(body, [&](double value) { values["bodies"].push_back(value); });
    }
    return values;
  }
  bool resume(const SavedValues& values, bool /*same_physics*/) override {
    constexpr std::size_t kValuesOfBody = 11;
    if (values.empty()) return true;  // The restart has switched sinks on.
    const auto is_id = [](double id) { return id >= 0 && id < 0x1p53; };
    double next_id = 0;
    if (!read_saved(values, "next_id", next_id) || !is_id(next_id) || !values.contains("ids"))
      return false;
    const std::vector<double>& ids = values.at("ids");
    std::vector<double> numbers(kValuesOfBody * ids.size());
    if (ids.size() > kMostSinks || !std::ranges::all_of(ids, is_id) ||
        !read_saved(values, "bodies", numbers))
      return false;
    swarm_.next_id = static_cast<std::int64_t>(next_id);
    read_saved(values, "energy", energy_);
    swarm_.bodies.clear();
    auto next = numbers.begin();
    for (const double id : ids) {
      for_each_value(swarm_.bodies.emplace_back(Body{static_cast<std::int64_t>(id)}),
                     [&](double& value) { value = *next++; });
    }
    return true;
  }

 private:
  /// With that many items for each patch.
  template <template <class, int...> class Kernel, class... Arguments>
  void launch(const Job& job, int items, const Arguments&... arguments) const {
    with_real(job.table.layout.precision, [&]<class Real>(Real) {
      kernels_.launch(job.stream, items * job.bunch.count,
                      Kernel<Real>{job.table, job.bunch, mirror_.sinks(), arguments...});
    });
  }

  unsigned seam_axes(const Domain& mesh) const {
    unsigned axes = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if (mesh.boundary[axis][0] == Boundary::periodic && !settings_.gravity.is_periodic(axis))
        axes |= 1U << axis;
    }
    return axes;
  }

  void end_tick(const WholeMesh& mesh, double time) {
    const std::vector<Report> reports = mirror_.collect(swarm_, mesh.job.stream, ticks_++);
    for (const Report& report : reports) energy_ -= report.energy;
    if (!swarm_.advance(time, {requests_.acceleration, requests_.rotation}, reports))
      is_full_ = true;
  }

  Vector frame_velocity(const Stream& stream) const {
    Vector velocity{};
    if (requests_.frame_velocity == nullptr) return velocity;
    stream.copy(&velocity, requests_.frame_velocity, sizeof velocity);
    stream.synchronise();
    return velocity;
  }

  const SinkSettings& settings_;
  const SolverRequests& requests_;
  int levels_;
  double radius_;
  GasLaw law_;
  Threshold to_form_, to_leave_;
  FieldPlace accelerations_;
  CompiledKernels kernels_ = compile_kernels();
  Swarm swarm_;
  Mirror mirror_;
  Vector frame_velocity_{};
  double energy_ = 0;  ///< That accretion has added to the gas.
  int ticks_ = 0;      ///< That have ended in this step.
  bool is_full_ = false;
};

}  // namespace
}  // namespace dispatch::sinks

namespace dispatch {

std::unique_ptr<Package> SinkSettings::make(const PackageSetup& setup) const {
  return std::make_unique<sinks::SinkPackage>(*this, setup);
}

}  // namespace dispatch
