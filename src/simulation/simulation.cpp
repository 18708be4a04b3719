#include "src/simulation.hpp"

#include <fmt/format.h>

#include <cmath>

#include "patches/mesh/first_mesh.hpp"
#include "patches/platform/ranks.hpp"
#include "physics/sinks/settings.hpp"
#include "src/simulation/initial_upload.hpp"
#include "src/simulation/outlook.hpp"
#include "src/simulation/places.hpp"
#include "src/simulation/regridder.hpp"
#include "src/simulation/saved_fields.hpp"
#include "src/simulation/state_checks.hpp"
#include "src/simulation/step_collapse.hpp"
#include "src/simulation/watch.hpp"

namespace dispatch {
namespace {

/// Refuses a mesh that cannot fit before anything of its size is built.
void require_room_for(const Engine& engine, std::int64_t leaves) {
  const std::int64_t share = (leaves + ranks::count() - 1) / ranks::count();
  ranks::together([&] {
    engine.fields.device().require(engine.fields.storage().bytes_needed(share, 0), "the mesh");
  });
}

Share own_share(const Engine& engine) {
  return {.loopback = engine.exchange.transport().loopback.has_value()};
}

}  // namespace

Simulation::Simulation(const Problem& problem, Device& device, const Transport& transport)
    : problem_(problem), doubts_(problem), formula_steps_(problem) {
  ranks::together([&] {
    engine_ = std::make_unique<Engine>(problem, device, transport);
    regridder_ = std::make_unique<Regridder>(problem, *engine_, doubts_);
    readout_ = std::make_unique<Readout>(problem, *engine_);
    outlook_ = std::make_unique<Outlook>(problem, *engine_);
    watch_ = std::make_unique<Watch>(problem, *engine_, *readout_, doubts_);
  });
}

Simulation::~Simulation() = default;

void Simulation::start() {
  require_room_for(*engine_, problem_.domain.root_patches());
  lay_out(engine_->fields, share_of_roots(problem_.domain, own_share(*engine_)));
  std::optional<InitialFileReader> file;
  if (problem_.initial_file) file.emplace(problem_, engine_->declared.layout());
  do {
    if (file) upload_initial_file(*file, engine_->fields);
    engine_->initialise();
    check_initial_values(problem_, *engine_, *readout_);
    engine_->settle(Occasion::start);
  } while (regridder_->deepen_initial_mesh());
  if (!file || !file->inherits_field()) {
    const bool rounded = file && file->has_rounded_field();
    check_initial_divergence(problem_, *engine_, *readout_,
                             rounded ? Precision::float32 : problem_.solver.precision);
  }
  check_initial_fractions(problem_, *engine_);
  if (const auto doubt = file ? file->doubt() : std::nullopt) doubts_.raise("unread", *doubt);
  engine_->finish_compiling();
  survey(false, 0);
}

void Simulation::resume(const SavedState& saved) {
  clock_ = saved.clock;
  earlier_fallbacks_ = saved.fallback_cells;
  added_ = saved.added;
  for (const auto& [kind, text] : saved.doubts) doubts_.raise(kind, text);
  require_room_for(*engine_, static_cast<std::int64_t>(saved.leaves.size()));
  Fields& fields = engine_->fields;
  lay_out(fields, share_of_leaves(problem_.domain, saved.leaves, own_share(*engine_)));
  engine_->set_time(clock_.time);
  resume_packages(saved);
  ranks::together([&] { read_fields(saved); });
  engine_->finish_compiling();
  for (const auto& package : engine_->packages)
    package->upgrade(engine_->job_for_all(), saved.format);
  engine_->settle(Occasion::resume);
  if (saved.rates_are_stale) {
    engine_->measure_rates();
    clock_.explained_rate = 0;
  }
  survey(false, clock_.time);
  require_finite_rates();
}

void Simulation::resume_packages(const SavedState& saved) {
  if (saved.packages.contains(SinkSettings::kName) && problem_.find<SinkSettings>() == nullptr) {
    throw SharedError(Status::bad_input,
                      "the checkpoint holds sinks, whose mass would be lost. Keep physics.sinks.");
  }
  for (const auto& [settings, package] : engine_->packages_of(problem_)) {
    const auto found = saved.packages.find(settings->name());
    const SavedValues values = found == saved.packages.end() ? SavedValues{} : found->second;
    if (package->resume(values, !saved.rates_are_stale)) continue;
    throw SharedError(Status::bad_input,
                      "the checkpoint was written with other " + settings->name());
  }
}

void Simulation::read_fields(const SavedState& saved) {
  // A fresh mesh gives each rank one run of leaves.
  const auto first_leaf =
      static_cast<int>(first_of_rank(ranks::self(), std::ssize(saved.leaves), ranks::count()));
  const auto own_rates = std::span(saved.rates).subspan(first_leaf, own_count());
  engine_->rates.assign(own_rates.begin(), own_rates.end());
  restore_fields(saved, first_leaf, engine_->declared, engine_->fields);
}

FieldSections Simulation::field_sections() const { return sections_of(engine_->declared); }

PackageValues Simulation::saved_by_packages() const {
  PackageValues all;
  for (const auto& [settings, package] : engine_->packages_of(problem_)) {
    if (SavedValues values = package->saved(); !values.empty()) all[settings->name()] = values;
  }
  return all;
}

void Simulation::step(double until) {
  // Events are left over only at the start, and if memory has run out.
  const bool mesh_is_new = regrid_if_due(apply_events());
  TimeBins bins;
  const StepPlan plan = plan_step(until, mesh_is_new, bins);
  begin_step(plan, bins);
  take_step(plan, until);
  settle(Occasion::step);
  apply_events();
}

void Simulation::settle(Occasion occasion) {
  const PhaseTimer timer(seconds_, "advance");
  engine_->settle(occasion);
}

void Simulation::take_step(const StepPlan& plan, double until) {
  const PhaseTimer timer(seconds_, "advance");
  const double limit = std::max(problem_.cfl, courant_limit(problem_.cfl));
  const Stepper::Outcome outcome = engine_->stepper.step(plan, limit, engine_->rates);
  const Clock before = clock_;
  const auto fail = [&] {
    report_failure(problem_, before, before.time + plan.length(), *engine_, *readout_);
  };
  if (outcome.failed) fail();
  count_updates(plan, outcome.ticks);
  advance_clock(clock_, outcome.ticks * plan.tick_dt, until);
  const bool may_have_added = outcome.may_have_floored || !engine_->packages.empty();
  if (!end_step(outcome.cut_short) && !may_have_added) return;
  survey(may_have_added, before.time);
  if (std::isinf(fastest_.rate)) fail();
}

bool Simulation::end_step(bool cut_short) {
  bool changed = false;
  const auto note = [&](Effect effect) {
    changed = changed || effect != Effect::none;
    engine_->note(effect, clock_.time);
  };
  // Sources and refluxing have changed the state since the solver found its rates.
  const Effect effect = engine_->stages.effect_of_sources();
  const bool unmeasured =
      problem_.stepping == Stepping::local && effect != Effect::changed_and_measured;
  note(cut_short || unmeasured ? Effect::changed : effect);
  engine_->set_time(clock_.time);
  engine_->stages.end_step(engine_->whole_mesh(), clock_.time, clock_.dt, note);
  engine_->refresh_rates();
  return changed;
}

bool Simulation::apply_events() {
  bool due = false;
  for (const auto& package : engine_->packages) due = package->has_events(clock_.time) || due;
  if (!due) return false;
  const PhaseTimer timer(seconds_, "events");
  while (regridder_->deepen_for_events()) engine_->settle(Occasion::stroke);
  engine_->set_time(clock_.time);
  engine_->stages.apply_events(engine_->whole_mesh(), clock_.time,
                               [&](Effect effect) { engine_->note(effect, clock_.time); });
  engine_->refresh_rates();
  survey(true, clock_.time);
  require_finite_rates();
  engine_->settle(Occasion::stroke);
  return true;
}

bool Simulation::regrid_if_due(bool in_any_case) {
  if (problem_.refinement.levels == 0) return false;
  const int ticks = 1 << step_depth(problem_.cfl / fastest_.rate);
  if (!in_any_case && !regridder_->is_due(clock_, ticks)) return false;
  const PhaseTimer timer(seconds_, "regrid");
  const bool changed = regridder_->adapt(fastest_.rate);
  clock_.regrid_step = clock_.step;
  if (changed) engine_->settle(Occasion::stroke);
  return changed;
}

void Simulation::require_finite_rates() {
  if (std::isinf(fastest_.rate)) {
    report_failure(problem_, clock_, clock_.time, *engine_, *readout_);
  }
}

double Simulation::longest_step() {
  double longest = std::min(problem_.max_dt, formula_steps_.longest_step(clock_.time));
  for (const auto& package : engine_->packages) {
    longest = std::min(longest, package->longest_step(engine_->whole_mesh(), clock_.time));
  }
  return longest;
}

int Simulation::step_depth(double tick) const {
  int depth = problem_.step_depth();
  for (const auto& package : engine_->packages) {
    while (depth > 0 && std::ldexp(tick, depth) > package->longest_lag()) --depth;
  }
  return depth;
}

double Simulation::next_tick() {
  const double longest = longest_step();
  const Outlook::Result outlook =
      outlook_->ahead(outlook_->present(largest_rate(engine_->rates), {}), clock_.time,
                      std::min(longest, problem_.end_time));
  return std::min({problem_.cfl / outlook.fastest, longest, outlook.longest_step});
}

StepPlan Simulation::plan_step(double& until, bool mesh_is_new, TimeBins& bins) {
  const PhaseTimer timer(seconds_, "plan");
  Outlook::Result outlook;
  survey(mesh_is_new, clock_.time,
         [&](const Poll& poll) { outlook = outlook_->present(fastest_.rate, poll); });
  require_finite_rates();
  check_step(problem_, clock_, fastest_, sudden_rate(), added_.floor_energy, *engine_, *readout_);
  const auto remaining = [&] { return until - clock_.time - clock_.time_error; };
  const double longest = longest_step();
  outlook = outlook_->ahead(std::move(outlook), clock_.time, std::min(longest, remaining()));

  const int depth = step_depth(problem_.cfl / outlook.fastest);
  const double tick = depth > 0 ? cheapest_tick(outlook.rates, outlook.fastest, problem_.cfl, depth)
                                : problem_.cfl / outlook.fastest;
  StepPlan plan = limit_to({tick, depth}, std::min(longest, outlook.longest_step));
  for (const auto& package : engine_->packages) {
    until = std::min(until, package->next_stop(clock_.time, plan.length()));
  }
  plan = fit_to(plan, remaining());
  bins = choose_substeps(outlook.rates, plan);
  // Last, since a run that is out of memory plans this step again.
  clock_.explained_rate = explained_rate(outlook.growth * plan.length(), outlook.inflow_rate);
  return plan;
}

TimeBins Simulation::choose_substeps(std::span<const double> rates, const StepPlan& plan) {
  const Fields& fields = engine_->fields;
  const Census& census = fields.census();
  TimeBins bins = problem_.stepping == Stepping::local
                      ? choose_time_bins(fields.mesh(), fields.records(), rates, problem_.cfl, plan)
                      : TimeBins{std::vector<std::int8_t>(fields.mesh().count()),
                                 {{census.patches()}, {census.most_patches}}};
  regridder_->rebalance(bins);
  patches_per_step_class_.assign(bins.loads.patches.rbegin(), bins.loads.patches.rend());
  return bins;
}

void Simulation::begin_step(const StepPlan& plan, const TimeBins& bins) {
  Fields& fields = engine_->fields;
  // A sweep puts all patches in one time bin, so it comes before they get theirs.
  const std::int64_t version = fields.version();
  {
    const PhaseTimer timer(seconds_, "advance");
    engine_->stages.begin_step(engine_->whole_mesh(), clock_.time, plan.length());
  }
  const PhaseTimer timer(seconds_, "plan");
  if (problem_.stepping == Stepping::local) {
    fields.set_time_bins(bins.of_patch, bins.loads.longest_bin(),
                         bins.changed || fields.version() != version);
  }
  engine_->stepper.refresh();
}

double Simulation::explained_rate(double gain, double inflow_rate) const {
  const double present = fastest_.on_root_grid;
  const double earlier =
      clock_.explained_rate > 0 ? std::min(clock_.explained_rate, present) : present;
  double speed = 0;
  for (const auto& package : engine_->packages) speed += package->explained_speed(clock_.time);
  const double driven = speed * std::ranges::max(engine_->fields.table().root_inverse_dx);
  return std::max({earlier + gain, inflow_rate, driven, sudden_rate()});
}

double Simulation::sudden_rate() const {
  double speed = 0;
  for (const auto& package : engine_->packages) speed = std::max(speed, package->sudden_speed());
  return speed * std::ranges::max(engine_->fields.table().root_inverse_dx);
}

void Simulation::survey(bool may_have_added, double time, const std::function<void(Poll)>& take) {
  const double rate = largest_rate(engine_->rates);
  fastest_ = {
      rate, problem_.refinement.levels > 0 ? engine_->largest_on_root_grid(engine_->rates) : rate};
  Poll poll = Poll().largest(fastest_.rate).largest(fastest_.on_root_grid);
  if (!may_have_added) return take(poll);
  Tally tally = engine_->fields.fetch_tally();
  tally.added.pair_with(added_, [&](ExactSum& sum, double /*total*/) { poll.sum(sum); });
  take(poll.sum(tally.fallbacks));
  bool any = false;
  tally.added.pair_with(added_, [&](const ExactSum& sum, double& total) {
    if (sum == ExactSum{}) return;
    total += sum.value();
    any = true;
  });
  if (!any) return;
  engine_->fields.clear_tally();
  watch_->note_floors(tally, time);
  earlier_fallbacks_ += tally.fallbacks;
}

void Simulation::inspect_start() {
  watch_->inspect_regions();
  watch_->inspect_walls();
}

void Simulation::inspect(const Totals& totals) {
  check_scalars(problem_, clock_, totals, *engine_);
  watch_->inspect(clock_, totals);
}

void Simulation::count_updates(const StepPlan& plan, int ticks) {
  const std::int64_t cells = problem_.domain.cells_per_patch();
  for (int halvings = 0; halvings <= plan.depth; ++halvings) {
    const int ticks_per_substep = 1 << (plan.depth - halvings);
    const int substeps = (ticks + ticks_per_substep - 1) / ticks_per_substep;
    clock_.cell_updates += patches_per_step_class_[halvings] * cells * substeps;
    clock_.saved_updates += patches_per_step_class_[halvings] * cells * (ticks - substeps);
  }
}

Totals Simulation::totals() {
  const PhaseTimer timer(seconds_, "history");
  std::int64_t fallbacks = engine_->fields.fetch_tally().fallbacks;
  Totals totals = readout_->totals(Poll().sum(fallbacks));
  totals.fallback_cells = earlier_fallbacks_ + fallbacks;
  totals.floor_mass = added_.floor_mass;
  totals.floor_energy = added_.floor_energy;
  for (const auto& [settings, package] : engine_->packages_of(problem_)) {
    package->measure_history(engine_->whole_mesh());
    const std::vector<std::string> names = settings->history_columns();
    for (int n = 0; const double value : package->history(added_)) {
      // A user's sum keeps its name.
      const std::string& name = names.at(n++);
      if (std::ranges::count(totals.sums, name, &HistoryColumn::name) +
              std::ranges::count(totals.extremes, name, &HistoryColumn::name) >
          0)
        continue;
      totals.sources.push_back({name, value});
    }
  }
  return totals;
}

Double3 Simulation::limiting_place() {
  const PatchKey key = fastest_leaf(*engine_).key;
  Double3 centre{};
  for (int axis = 0; axis < problem_.domain.dimensions; ++axis) {
    centre[axis] = problem_.domain.coordinate(key, axis, 0.5 * problem_.domain.patch);
  }
  return centre;
}

std::int64_t Simulation::patch_count() const { return engine_->fields.census().patches(); }

std::vector<std::int64_t> Simulation::patches_per_level() const {
  const Census& census = engine_->fields.census();
  return {census.patches_per_level.begin(),
          census.patches_per_level.begin() + census.finest_level() + 1};
}

std::vector<std::int64_t> Simulation::patches_per_step_class() const {
  return patches_per_step_class_;
}

std::map<std::string, double> Simulation::seconds_by_phase() const {
  std::map<std::string, double> seconds;
  for (const auto& [phase, value] : seconds_) seconds[std::string(phase)] = value;
  // The exchange's time is a part of the phases above.
  for (const auto& [phase, value] : engine_->exchange.seconds()) {
    seconds["halo_" + std::string(phase)] = value;
  }
  return seconds;
}

const Clock& Simulation::clock() const { return clock_; }
Catalogue Simulation::catalogue() const {
  return catalogue_of(engine_->fields.mesh().own_leaves());
}
int Simulation::own_count() const { return engine_->fields.mesh().own_count(); }
std::span<const double> Simulation::rates() const { return engine_->rates; }

void Simulation::read_formula(const Formula& formula, int first, int count,
                              std::span<std::byte> out) {
  readout_->read_formula(formula, first, count, out);
}

void Simulation::prepare_for(const Formula& formula) { engine_->prepare_for(formula); }

void Simulation::read_variable(int variable, int first, int count, std::span<std::byte> out) {
  readout_->read_variable(variable, first, count, out);
}

std::size_t Simulation::state_bytes() const { return saved_bytes(engine_->declared.layout()); }

void Simulation::read_state(int first, int count, std::span<std::byte> out) {
  save_fields(engine_->fields, first, count, out);
}

std::vector<Particle> Simulation::particles() const {
  std::vector<Particle> all;
  for (const auto& package : engine_->packages) {
    std::ranges::copy(package->particles(), std::back_inserter(all));
  }
  return all;
}

bool Simulation::must_stop() {
  if (!problem_.stop) return false;
  const PhaseTimer timer(seconds_, "history");
  const StopCondition& stop = *problem_.stop;
  double found = 0;
  if (stop.of_sinks) {
    FormulaPoint totals{.time = clock_.time};
    for (const Particle& sink : particles()) {
      totals.state[StopCondition::kSinks] += 1;
      totals.state[StopCondition::kSinkMass] += sink.mass;
    }
    found = stop.condition(totals);
  } else {
    found = readout_->stopping_volume();
  }
  if (!std::isnan(found)) return found != 0;
  doubts_.raise("stop", fmt::format("{} gives NaN at t = {:.6g}, so the run goes on. Guard the "
                                    "formula with `max` or `if`.",
                                    stop.source, clock_.time));
  return false;
}

}  // namespace dispatch
