#include "src/simulation.hpp"

#include <cmath>

#include "src/simulation/initial_upload.hpp"
#include "src/simulation/outlook.hpp"
#include "src/simulation/places.hpp"
#include "src/simulation/regridder.hpp"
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

}  // namespace

Simulation::Simulation(const Problem& problem, Device& device, bool direct_mpi)
    : problem_(problem), doubts_(problem), formula_steps_(problem) {
  ranks::together([&] {
    engine_ = std::make_unique<Engine>(problem, device, direct_mpi);
    regridder_ = std::make_unique<Regridder>(problem, *engine_, doubts_);
    readout_ = std::make_unique<Readout>(problem, *engine_);
    outlook_ = std::make_unique<Outlook>(problem, *engine_);
    watch_ = std::make_unique<Watch>(problem, *engine_, *readout_, doubts_);
  });
}

Simulation::~Simulation() = default;

void Simulation::start() {
  require_room_for(*engine_, problem_.domain.root_patches());
  lay_out(engine_->fields, std::make_shared<Tree>(problem_.domain));
  std::optional<InitialFileReader> file;
  if (problem_.initial_file) file.emplace(problem_, engine_->declared.layout());
  do {
    if (file) upload_initial_file(*file, engine_->fields);
    engine_->initialise();
    check_initial_values(problem_, *engine_, *readout_);
  } while (regridder_->deepen_initial_mesh());
  readout_->fit_mesh();
  if (!file || !file->inherits_field()) {
    const bool rounded = file && file->has_rounded_field();
    check_initial_divergence(problem_, *engine_, *readout_,
                             rounded ? Precision::float32 : problem_.solver.precision);
  }
  check_initial_fractions(problem_, *engine_);
  if (const auto doubt = file ? file->doubt() : std::nullopt) doubts_.raise("unread", *doubt);
  engine_->finish_compiling();
}

void Simulation::resume(const SavedState& saved) {
  clock_ = saved.clock;
  earlier_fallbacks_ = saved.fallback_cells;
  added_ = saved.added;
  for (const auto& [kind, text] : saved.doubts) doubts_.raise(kind, text);
  require_room_for(*engine_, static_cast<std::int64_t>(saved.leaves.size()));
  Fields& fields = engine_->fields;
  lay_out(fields, std::make_shared<Tree>(problem_.domain, saved.leaves));
  engine_->set_time(clock_.time);
  resume_packages(saved);
  const Mesh& mesh = fields.mesh();
  engine_->rates.clear();
  for (const int leaf : mesh.own_leaves()) engine_->rates.push_back(saved.rates[leaf]);
  ranks::together([&] { read_fields(saved); });
  readout_->fit_mesh();
  engine_->finish_compiling();
  for (const auto& package : engine_->packages)
    package->upgrade(engine_->job_for_all(), saved.format);
  if (saved.rates_are_stale) {
    engine_->measure_rates();
    require_finite_rates();
    clock_.explained_rate = 0;
  }
}

void Simulation::resume_packages(const SavedState& saved) {
  for (const auto& [settings, package] : engine_->packages_of(problem_)) {
    const auto found = saved.packages.find(settings->name());
    const SavedValues values = found == saved.packages.end() ? SavedValues{} : found->second;
    if (package->resume(values, !saved.rates_are_stale)) continue;
    throw SharedError(Status::bad_input,
                      "the checkpoint was written with other " + settings->name());
  }
}

void Simulation::read_fields(const SavedState& saved) {
  const Fields& fields = engine_->fields;
  const Mesh& mesh = fields.mesh();
  if (!saved.fields.empty() && saved.fields != field_sections()) {
    throw Error(Status::bad_input, "the checkpoint holds other fields than its problem has");
  }
  // A fresh mesh gives each rank one run of leaves.
  const int batch = static_cast<int>(1 + (std::size_t{16} << 20) / state_bytes());
  std::vector<std::byte> states(std::min(batch, mesh.own_count()) * state_bytes());
  for (int first = 0; first < mesh.own_count(); first += batch) {
    const int count = std::min(batch, mesh.own_count() - first);
    saved.read_state(mesh.leaf(first), count, std::span(states).first(count * state_bytes()));
    for (int n = 0; n < count; ++n) {
      fields.stream().copy(fields.state_address(first + n), &states[n * state_bytes()],
                           state_bytes());
    }
  }
}

FieldSections Simulation::field_sections() const {
  const PatchTable& table = engine_->fields.table();
  const auto bytes = static_cast<std::int64_t>(table.layout.bytes(table.state_stride));
  FieldSections sections;
  for (const auto& [field, place] : engine_->declared.entries()) {
    if (field.kind != Field::Kind::evolved) continue;
    sections[field.name] = {place.first * bytes, place.components * bytes};
  }
  return sections;
}

PackageValues Simulation::saved_by_packages() const {
  PackageValues all;
  for (const auto& [settings, package] : engine_->packages_of(problem_)) {
    if (SavedValues values = package->saved(); !values.empty()) all[settings->name()] = values;
  }
  return all;
}

void Simulation::step(double until) {
  regrid_if_due();
  const StepPlan plan = plan_step(until);

  const PhaseTimer timer(seconds_, "advance");
  const double limit = std::max(problem_.cfl, courant_limit(problem_.cfl));
  const Stepper::Outcome outcome = engine_->stepper.step(plan, limit, engine_->rates);
  const Clock before = clock_;
  const auto fail = [&] {
    report_failure(problem_, before, before.time + plan.length(), *engine_, *readout_);
  };
  if (outcome.failed) fail();
  if (outcome.may_have_floored || !engine_->packages.empty()) collect_additions();
  count_updates(plan, outcome.ticks);
  advance_clock(clock_, outcome.ticks * plan.tick_dt, until);
  if (!end_step(outcome.cut_short)) fail();
}

bool Simulation::end_step(bool cut_short) {
  // Sources and refluxing have changed the state since the solver found its rates.
  Effect effect = engine_->stages.effect_of_sources();
  if (cut_short || (effect == Effect::none && problem_.stepping == Stepping::local)) {
    effect = Effect::changed;
  }
  // Setting the time clears the rates that sources have measured.
  if (effect == Effect::changed_and_measured) engine_->update_rates(effect);
  engine_->set_time(clock_.time);
  const Effect last = engine_->stages.end_step(engine_->job_for_all(), clock_.time, clock_.dt);
  engine_->update_rates(last == Effect::none && effect == Effect::changed ? effect : last);
  return (effect == Effect::none && last == Effect::none) || !std::isinf(engine_->fastest_rate());
}

void Simulation::regrid_if_due() {
  if (!regridder_->is_due(clock_)) return;
  const PhaseTimer timer(seconds_, "regrid");
  const bool changed = regridder_->adapt();
  clock_.regrid_step = clock_.step;
  if (!changed) return;
  collect_additions();
  require_finite_rates();
}

void Simulation::require_finite_rates() {
  readout_->fit_mesh();
  if (std::isinf(engine_->fastest_rate())) {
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

double Simulation::next_tick() {
  const double longest = longest_step();
  const Outlook::Result outlook =
      outlook_->ahead(clock_.time, std::min(longest, problem_.end_time));
  const double fastest = ranks::reduced(largest_rate(outlook.rates), ranks::Reduction::max);
  return std::min({problem_.cfl / fastest, longest, outlook.longest_step});
}

StepPlan Simulation::plan_step(double until) {
  const PhaseTimer timer(seconds_, "plan");
  check_step(problem_, clock_, added_.floor_energy, *engine_, *readout_);
  const double remaining = until - clock_.time - clock_.time_error;
  const double longest = longest_step();
  const Outlook::Result outlook = outlook_->ahead(clock_.time, std::min(longest, remaining));
  const bool local = problem_.stepping == Stepping::local;
  const int depth = problem_.step_depth();
  const double tick =
      local ? cheapest_tick(outlook.rates, problem_.cfl, depth) : problem_.cfl / outlook.rates[0];
  const StepPlan plan =
      fit_to(limit_to({tick, depth}, std::min(longest, outlook.longest_step)), remaining);
  const double explained = explained_rate(outlook.growth * plan.length(), outlook.inflow_rate);

  Fields& fields = engine_->fields;
  const int leaves = fields.mesh().tree().size();
  patches_per_step_class_.assign(plan.depth + 1, local ? 0 : leaves);
  if (local) {
    const std::vector<std::int8_t> time_bins =
        choose_time_bins(fields.mesh(), outlook.rates, problem_.cfl, plan);
    if (regridder_->rebalance(time_bins)) readout_->fit_mesh();
    fields.set_time_bins(time_bins);
    engine_->stepper.refresh();
    for (const std::int8_t time_bin : time_bins) ++patches_per_step_class_[plan.depth - time_bin];
  } else if (problem_.refinement.levels > 0 &&
             regridder_->rebalance(std::vector<std::int8_t>(leaves))) {
    readout_->fit_mesh();
  }
  clock_.explained_rate =
      explained;  // Last, since a run that is out of memory plans this step again.
  return plan;
}

double Simulation::explained_rate(double gain, double inflow_rate) const {
  const double present = engine_->fastest_on_root_grid(engine_->rates);
  const double earlier =
      clock_.explained_rate > 0 ? std::min(clock_.explained_rate, present) : present;
  double speed = 0;
  for (const auto& package : engine_->packages) speed += package->explained_speed(clock_.time);
  const double driven = speed * std::ranges::max(engine_->fields.table().root_inverse_dx);
  return std::max({earlier + gain, inflow_rate, driven});
}

void Simulation::collect_additions() {
  Tally tally = engine_->fields.fetch_tally();
  auto& [mass, energy, gravity_error] = tally.added;
  const bool none = mass == ExactSum{} && energy == ExactSum{} && gravity_error == ExactSum{};
  if (ranks::reduced(int{none}, ranks::Reduction::min) != 0) return;
  engine_->fields.clear_tally();
  watch_->note_floors(tally, clock_.time);
  const auto total = [](ExactSum& sum) { return sum.combine_ranks(), sum.value(); };
  added_.floor_mass += total(mass);
  added_.floor_energy += total(energy);
  added_.gravity_energy_error += total(gravity_error);
  earlier_fallbacks_ += ranks::reduced(tally.fallbacks, ranks::Reduction::sum);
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
  Totals totals = readout_->totals();
  totals.fallback_cells =
      earlier_fallbacks_ +
      ranks::reduced(engine_->fields.fetch_tally().fallbacks, ranks::Reduction::sum);
  totals.floor_mass = added_.floor_mass;
  totals.floor_energy = added_.floor_energy;
  totals.gravity_energy_error = added_.gravity_energy_error;
  for (const auto& [settings, package] : engine_->packages_of(problem_)) {
    const std::vector<std::string> names = settings->history_columns();
    for (int n = 0; const double value : package->history(added_)) {
      // A user's sum keeps its name.
      const std::string& name = names.at(n++);
      if (std::ranges::count(totals.sums, name, &HistoryColumn::name) > 0) continue;
      totals.sources.push_back({name, value});
    }
  }
  return totals;
}

Double3 Simulation::limiting_place() {
  const PatchKey& key = leaves()[fastest_leaf(*engine_)];
  Double3 centre{};
  for (int axis = 0; axis < problem_.domain.dimensions; ++axis) {
    centre[axis] = problem_.domain.coordinate(key, axis, 0.5 * problem_.domain.patch);
  }
  return centre;
}

std::vector<std::int64_t> Simulation::patches_per_level() const {
  std::vector<std::int64_t> counts;
  for (const PatchKey& key : leaves()) {
    counts.resize(std::max<std::size_t>(counts.size(), key.level + 1));
    ++counts[key.level];
  }
  return counts;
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
std::span<const PatchKey> Simulation::leaves() const {
  return engine_->fields.mesh().tree().leaves();
}
std::span<const int> Simulation::owners() const { return engine_->fields.mesh().owners(); }
std::span<const int> Simulation::own_leaves() const { return engine_->fields.mesh().own_leaves(); }
std::span<const double> Simulation::rates() const { return engine_->rates; }

void Simulation::read_variable(int variable, int first, int count, std::span<std::byte> out) {
  readout_->read_variable(variable, first, count, out);
}

std::size_t Simulation::state_bytes() const {
  const Layout& layout = engine_->fields.storage().layout;
  return layout.bytes(layout.state_values());
}

void Simulation::read_state(int first, int count, std::span<std::byte> out) {
  // Patch by patch, so that a run that is out of device memory can still be saved.
  const Fields& fields = engine_->fields;
  for (int n = 0; n < count; ++n) {
    fields.stream().copy(&out[n * state_bytes()], fields.state_address(first + n), state_bytes());
  }
  fields.stream().synchronise();
}

}  // namespace dispatch
