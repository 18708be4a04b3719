// Viscosity, resistivity, conduction and mixing. They act on the whole mesh at once, between the
// steps of the flow, since stiff diffusion cannot be refluxed after a substep without ringing.
#include "patches/platform/poll.hpp"
#include "patches/platform/ranks.hpp"
#include "physics/diffusion/kernels.hpp"
#include "physics/diffusion/settings.hpp"
#include "physics/diffusion/superstep.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/package.hpp"

namespace dispatch {
namespace diffusion {
namespace {

struct TallyEntry {
  Tally* tally;
  double energy;

  HOST_DEVICE void operator()(int /*item*/, const Team& team) const {
    if (team.lane == 0) tally->added.boundary_energy.add_atomically(energy);
  }
};

/// In one superstep, so that a wave as long as the box errs in time by a quarter of what it does in
/// space, or by 1e-4 if that allows more.
double most_explicit_steps(const Domain& domain, const Processes& processes) {
  // RKL2 is not monotonic. In the ring test, 45 undershoot the least temperature by 6e-7.
  constexpr double kMostAlongField = 15;
  const auto cells = static_cast<double>(std::ranges::max(domain.cells));
  return std::min(processes.along_field ? kMostAlongField : 1000.0,
                  std::max(cells / 6, domain.dimensions * cells * cells / 1900));
}

/// Its rate is that of the last superstep. One that meets a rate too large for it is taken again.
class Diffusion final : public Package {
 public:
  Diffusion(const DiffusionSettings& settings, const PackageSetup& setup);

  void check_start(const WholeMesh& mesh) override { longest_step(mesh, 0); }
  double longest_step(const WholeMesh& mesh, double time) override {
    constexpr double kExplicitSteps = 2000;  // So that a run is heard from, and can be stopped.
    if (!rate_) attempt(mesh, time, 0);
    return kExplicitSteps / *rate_;
  }
  /// Meanwhile it would have spread by about a cell.
  double longest_lag() const override { return 2 / rate_.value_or(0); }

  /// Strang splitting: half comes first. That gains nothing where diffusion is slight, or so fast
  /// that it has settled after either half.
  void before_step(const WholeMesh& mesh, double time, double dt) override {
    constexpr double kSettledAfter = 32;
    const double steps = dt * *rate_;
    if (Superstep::is_short(steps, dimensions_) || steps > kSettledAfter) return;
    advance(mesh, time, dt / 2);
  }
  Effect after_step(const WholeMesh& mesh, double time, double dt) override {
    const Effect effect = advance(mesh, time - dt, dt);
    ahead_ = std::max(0.0, ahead_ - dt);
    return effect;
  }

  SavedValues saved() const override {
    SavedValues values{{"ahead", {ahead_}}};
    if (rate_) values["rate"] = {*rate_};
    return values;
  }
  bool resume(const SavedValues& values, bool same_physics) override {
    read_saved(values, "ahead", ahead_);
    if (double rate = 0; same_physics && read_saved(values, "rate", rate)) rate_ = rate;
    return ahead_ >= 0 && rate_.value_or(0) >= 0;
  }

 private:
  /// Brings diffusion to `span` after the start of the step.
  Effect advance(const WholeMesh& mesh, double start, double span);
  /// One superstep. Without an effect it has changed nothing, but has raised the rate.
  std::optional<Effect> attempt(const WholeMesh& mesh, double time, double dt);
  void launch_stage(const Job& job, const Stage& stage) const;

  const DiffusionSettings& settings_;
  KernelModule& module_;
  int dimensions_;
  double most_explicit_steps_;  ///< In a superstep.
  Law law_;
  Buffer<StageTally> tally_;
  std::optional<double> rate_;
  double ahead_ = 0;  ///< Of the flow's clock. Only a step that is cut short leaves any.
};

Diffusion::Diffusion(const DiffusionSettings& settings, const PackageSetup& setup)
    : settings_(settings),
      module_(setup.compiler.module({"physics/diffusion/kernels.hpp"})),
      dimensions_(setup.domain.dimensions),
      most_explicit_steps_(most_explicit_steps(setup.domain, settings.processes)),
      tally_(setup.device, 1) {
  const Layout& layout = setup.fields.layout();
  const Processes& processes = law_.processes = settings.processes;
  std::array<Formula, kProcesses> formulas;
  for (int process = 0; process < kProcesses; ++process) {
    const Formula& coefficient = settings.coefficients[process].formula;
    if (processes.varies(process)) formulas[process] = coefficient;
    if (processes.varies(process) && process == kConduction) {
      formulas[process] =
          combine(Operation::divide, coefficient, state_variable(stored_gas::kDensity));
    }
    if (!processes.varies(process)) law_.constants[process] = coefficient({});
  }
  law_.coefficients = module_.load(formulas);
  law_.saturation = settings.saturation;
  law_.gas = GasLaw::of(setup.solver);
  const int size = Workspace(layout, processes).size,
            changing = count_bits(processes.variables(layout));
  law_.workspace = setup.fields.declare(
      {"diffusion_workspace", size, Field::Kind::scratch, Field::Centring::patch});
  law_.changes = setup.fields.declare(
      {"diffusion_changes", changing, Field::Kind::cached, Field::Centring::like_state});
  law_.origins = setup.fields.declare(
      {"diffusion_origins", changing, Field::Kind::cached, Field::Centring::like_state});
  if (processes.keeps_rest(layout))
    law_.rest = setup.fields.declare({"diffusion_rest", 1, Field::Kind::cached});

  module_.define("DISPATCH_KNOWN_PROCESSES {" + std::to_string(processes.present) + ", " +
                 std::to_string(processes.varying) + ", " + std::to_string(processes.along_field) +
                 ", " + std::to_string(processes.saturates) + "}");
  // The workspace goes into shared memory if it fits, beside the views.
  constexpr int kViewBytes = 2048;
  const auto bytes = static_cast<int>(layout.bytes(size));
  // More teams hide more latency, until their registers spill. Tuned on an H100.
  const int in_single =
      processes.varying != 0 || processes.along_field || processes.has(kResistivity) ? 3
      : processes.has(kViscosity)                                                    ? 4
                                                                                     : 5;
  const int most_resident = layout.precision == Precision::float32 ? in_single : 2;
  const int resident = std::min(
      most_resident, static_cast<int>(setup.device.shared_memory()) / (bytes + kViewBytes));
  if (resident > 0) module_.define("DISPATCH_RESIDENT_TEAMS " + std::to_string(resident));
  with_shape(layout, [&]<class One>(One) {
    module_.add<Diffuse<typename One::Real, One::kDimensions>>(resident > 0 ? bytes : 0);
  });
}

Effect Diffusion::advance(const WholeMesh& mesh, double start, double span) {
  // Sharp features of the initial state need supersteps that are short beside their age.
  constexpr double kShareOfAge = 0.2;
  constexpr int kMostFailures = 12;
  constexpr double kMostExplicitSteps = 1e7;
  Effect effect = Effect::none;
  for (int failures = 0; ahead_ < span;) {
    const double time = start + ahead_, left = span - ahead_;
    const double steps = std::clamp(kShareOfAge * time * *rate_, 0.9, most_explicit_steps_);
    const double pieces = std::max(1.0, std::ceil(left * *rate_ / steps));
    if (failures > kMostFailures || left * *rate_ > kMostExplicitSteps)
      settings_.report_stiffness(*rate_, time);
    const std::optional<Effect> done = attempt(mesh, time, left / pieces);
    failures = done ? 0 : failures + 1;
    if (!done) continue;
    ahead_ = pieces == 1 ? span : ahead_ + left / pieces;
    if (*done != Effect::none) effect = *done;
  }
  return effect;
}

std::optional<Effect> Diffusion::attempt(const WholeMesh& mesh, double time, double dt) {
  const Job& all = mesh.job;
  const Superstep superstep(dt, rate_.value_or(0), dimensions_);
  all.stream.clear(tally_.data(), sizeof(StageTally));
  for (int number = 1; number <= superstep.stages(); ++number) {
    mesh.sweep(time + dt / 2, [&](const Job& job) { launch_stage(job, superstep.stage(number)); });
  }
  StageTally tally;
  tally_.download({&tally, 1}, all.stream);
  Poll()
      .largest(tally.first_rate)
      .largest(tally.rate)
      .largest(tally.bad_process)
      .largest(tally.is_near_floor)
      .sum(tally.entered)
      .take();
  if (tally.bad_process > 0)
    settings_.refuse_coefficient(static_cast<int>(tally.bad_process) - 1, time);
  if (!std::isfinite(tally.first_rate)) settings_.report_stiffness(tally.first_rate, time);

  const bool has_stages = superstep.stages() > 1;
  if (!superstep.allows(tally.rate)) {
    launch_in_precision<KeepShareOfChange>(all, law_, has_stages, 0.0);
    // Unstable stages say nothing true of the rate.
    rate_ = std::max(tally.first_rate, std::min(tally.rate, 4 * rate_.value_or(0)));
    return std::nullopt;
  }
  rate_ = tally.rate;
  if (has_stages) launch_in_precision<KeepShareOfChange>(all, law_, true, superstep.share());
  if (const double entered = tally.entered.value(); entered != 0 && ranks::self() == 0) {
    launch(all.stream, 1, TallyEntry{all.table.tally, superstep.share() * entered});
  }
  // A lone stage changes the speeds by far less than the Courant number allows for.
  const bool is_slight = !has_stages && tally.is_near_floor == 0;
  if (dt > 0 && (!is_slight || all.table.multirate))
    mesh.solver.apply_floors(all, Moment::start, is_slight ? Coverage::corrected : Coverage::whole);
  return is_slight ? Effect::none : Effect::changed;
}

void Diffusion::launch_stage(const Job& job, const Stage& stage) const {
  if (!job.stream.is_gpu()) return diffuse_on_cpu(job, law_, stage, tally_.data());
  with_shape(job.table.layout, [&]<class One>(One) {
    launch_on_gpu<Diffuse<typename One::Real, One::kDimensions>>(module_, job, law_, stage,
                                                                 tally_.data());
  });
}

}  // namespace
}  // namespace diffusion

std::unique_ptr<Package> DiffusionSettings::make(const PackageSetup& setup) const {
  return std::make_unique<diffusion::Diffusion>(*this, setup);
}

}  // namespace dispatch
