#include "scheduler/stepper.hpp"

#include <bit>
#include <cmath>

#include "patches/reflux.hpp"
#include "scheduler/halt.hpp"

namespace dispatch {
namespace {

constexpr std::int8_t kOwnsItsFaces = kLongestTimeBin + 1;

/// For each own patch, the least time bin among the neighbours that outrank it.
std::vector<std::int8_t> face_owner_bins(const Fields& fields) {
  const Mesh& mesh = fields.mesh();
  const auto records = fields.records();
  std::vector<std::int8_t> time_bins(mesh.own_count(), kOwnsItsFaces);
#pragma omp parallel for if (mesh.own_count() > kPatchesWorthThreads)
  for (int patch = 0; patch < mesh.own_count(); ++patch) {
    if (records[patch].register_faces == 0) continue;
    std::int8_t least = kOwnsItsFaces;
    mesh.for_neighbours(patch, [&](int other) {
      if (!records[other].outranks(records[patch])) return;
      least = std::min(least, static_cast<std::int8_t>(records[other].time_bin));
    });
    time_bins[patch] = least;
  }
  return time_bins;
}

/// Of the own patches that touch a physical boundary.
int least_bin_at_walls(const Fields& fields) {
  int least = kLongestTimeBin + 1;
  if (!fields.table().domain.has_walls()) return least;
  for (const PatchRecord& record : fields.records().first(fields.mesh().own_count())) {
    if (record.time_bin < least && fields.table().touches_wall(record)) least = record.time_bin;
  }
  return least;
}

}  // namespace

Stepper::TickPlan::TickPlan(Device& device)
    : interior(device),
      border(device),
      collecting(device),
      refluxing(device),
      start_states(device),
      outcomes(device) {}

Stepper::Stepper(Fields& fields, Exchange& exchange, Scheduler& scheduler, Kernels kernels)
    : fields_(fields),
      exchange_(exchange),
      scheduler_(scheduler),
      kernels_(std::move(kernels)),
      fill_and_advance_([this](const Stream& stream, const Bunch& bunch) {
        kernels_.fill_halos(stream, bunch);
        kernels_.advance(stream, bunch);
      }),
      fofc_(fields, exchange, scheduler, kernels_),
      all_(fields.device()) {
  for (int time_bin = 0; time_bin <= kLongestTimeBin; ++time_bin)
    plans_.emplace_back(fields.device());
}

Stepper::Outcome Stepper::step(const StepPlan& plan, double limit, std::span<double> rates) {
  refresh();
  const bool multirate = fields_.storage().multirate;
  const unsigned first = fields_.tick();
  const double time = fields_.time();
  Outcome outcome{plan.ticks(), false, multirate};
  fields_.set_tick({first, plan.tick_dt, time});
  for (int tick = 0; tick < outcome.ticks; ++tick) {
    TickPlan& due = plan_for(first + tick);
    const Tick next{first + tick + 1, plan.tick_dt, time + (tick + 1) * plan.tick_dt};
    const auto cuts_short = [&] {
      return tick + 1 == outcome.ticks && longest_due_bin(next.index) < longest_bin_;
    };
    advance(due);
    // With no other rank to hear from, the device ends the tick while the host reviews the rates.
    const bool runs_ahead = multirate && ranks::count() == 1 && !cuts_short();
    if (runs_ahead) {
      request_rates_and_halt_if_too_fast(fields_, limit);
      end_tick(due, next, tick + 1 == outcome.ticks, false);
    } else {
      fields_.request_rates();
    }
    int end = review_rates(tick, plan, limit, rates);
    if (runs_ahead && end > plan.ticks()) continue;
    if (runs_ahead) fields_.resume_halted_tick();
    // Beyond the limit of stability, FOFC would only hide the failure.
    if (end < 0 && limit <= 1) {
      fofc_.run(longest_due_bin(first + tick));
      end = review_rates(tick, plan, limit, rates);
      outcome.may_have_floored = true;
    }
    if (end < 0) {
      fields_.show_end_states();
      return {tick + 1, true};
    }
    outcome.ticks = std::min(outcome.ticks, end);
    outcome.cut_short = cuts_short();
    exchange_.run(due.outcomes);
    end_tick(due, next, tick + 1 == outcome.ticks, outcome.cut_short);
  }
  if (multirate) unify_shared_faces();
  return outcome;
}

void Stepper::advance(TickPlan& plan) {
  exchange_.begin(plan.start_states);
  scheduler_.repeat(plan.interior, fill_and_advance_);
  exchange_.finish(plan.start_states);
  scheduler_.repeat(plan.border, fill_and_advance_);
}

void Stepper::end_tick(const TickPlan& begun, const Tick& next, bool ends_step, bool cut_short) {
  const Stream& stream = fields_.stream();
  collect_mismatches(stream, fields_.table(), begun.collecting.whole());
  fields_.set_tick(next);
  if (cut_short) kernels_.cut_short(stream, all_.whole());
  const TickPlan& ended = plan_for(cut_short ? 0 : next.index);
  kernels_.reflux(stream, ended.refluxing.whole(),
                  cut_short ? Coverage::whole : Coverage::corrected);
  kernels_.end_substep(stream, ended.interior.whole(), ends_step);
  kernels_.end_substep(stream, ended.border.whole(), ends_step);
  if (cut_short) fields_.restart_ticks();
}

int Stepper::review_rates(int tick, const StepPlan& plan, double limit, std::span<double> rates) {
  const std::span<const double> fresh = fields_.await_rates();
  const PatchRecord* records = fields_.records().data();
  int end = plan.ticks() + 1;
#pragma omp parallel for reduction(min : end) if (fresh.size() > kRatesWorthThreads)
  for (std::size_t patch = 0; patch < fresh.size(); ++patch) {
    if (fresh[patch] == 0 && plan.depth > 0) continue;
    rates[patch] = fresh[patch];
    const int ticks = plan.depth == 0 ? 1 : 1 << records[patch].time_bin;
    if (is_too_fast(fresh[patch], plan.tick_dt * ticks, limit)) end = std::min(end, tick + ticks);
    if (std::isinf(fresh[patch])) end = -1;
  }
  return ranks::reduced(end, ranks::Reduction::min);
}

const PatchList& Stepper::all_patches() {
  if (listed_version_ == fields_.version()) return all_;
  ranks::together([&] {
    const int count = fields_.mesh().own_count();
    if (all_.size() != count) scheduler_.gather(all_, count, [](int) { return true; });
  });
  listed_version_ = fields_.version();
  return all_;
}

void Stepper::share() {
  refresh();
  exchange_.run(plan_for(0).start_states);
}

void Stepper::run_with_halos(const PatchList& list, const Scheduler::Launch& launch) const {
  scheduler_.run(list, [&](const Stream& stream, const Bunch& bunch) {
    kernels_.fill_halos(stream, bunch);
    launch(stream, bunch);
  });
}

void Stepper::unify_shared_faces() {
  if (!fields_.storage().layout.staggered) return;
  share();
  unify_faces(fields_.stream(), fields_.table(), all_.whole());
}

int Stepper::longest_due_bin(unsigned tick) const {
  return std::min(std::countr_zero(tick), longest_bin_);
}

void Stepper::refresh() {
  if (planned_version_ == fields_.version()) return;
  all_patches();
  longest_bin_ = fields_.longest_bin();
  least_bin_at_walls_ = least_bin_at_walls(fields_);
  const std::vector<std::int8_t> owner_bins = face_owner_bins(fields_);
  ranks::together([&] {
    fofc_.reserve();
    for (int time_bin = 0; time_bin <= longest_bin_; ++time_bin) plan_tick(time_bin, owner_bins);
  });
  planned_version_ = fields_.version();
}

void Stepper::plan_tick(int longest_bin, std::span<const std::int8_t> face_owner_bins) {
  const Mesh& mesh = fields_.mesh();
  const Storage& storage = fields_.storage();
  const auto records = fields_.records();
  TickPlan& plan = plans_[longest_bin];
  const auto due = [&](int patch) { return records[patch].time_bin <= longest_bin; };
  const auto gather = [&](PatchList& list, bool possible, const auto& wanted) {
    scheduler_.gather(list, possible ? mesh.own_count() : 0, wanted);
  };
  gather(plan.interior, true, [&](int patch) { return due(patch) && !mesh.on_border(patch); });
  gather(plan.border, ranks::count() > 1,
         [&](int patch) { return due(patch) && mesh.on_border(patch); });
  plan.interior.at_walls = plan.border.at_walls = longest_bin >= least_bin_at_walls_;
  gather(plan.collecting, storage.multirate,
         [&](int patch) { return face_owner_bins[patch] <= longest_bin; });
  gather(plan.refluxing, storage.multirate,
         [&](int patch) { return due(patch) && face_owner_bins[patch] != kOwnsItsFaces; });
  exchange_.load(fields_route(fields_, Payload::start_state, longest_bin), plan.start_states);
  exchange_.load(fields_route(fields_, Payload::outcome, longest_bin), plan.outcomes);
}

}  // namespace dispatch
